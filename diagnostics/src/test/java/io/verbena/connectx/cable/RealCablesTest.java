package io.verbena.connectx.cable;

import static org.assertj.core.api.Assertions.assertThat;

import io.verbena.connectx.text.HexDumpRow;
import io.verbena.connectx.text.Outside;
import java.io.IOException;
import java.nio.file.Files;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class RealCablesTest {
  @ParameterizedTest
  @ValueSource(
      strings = {
        "sfp-finisar-MUP0WB0",
        "sfp-finisar-MUQ1BZB",
        "qsfp-finisar-FTL410QE3C",
        "qsfp28-finisar-FTLC9551REPM",
        "cmis-qsfpdd-cisco-68-103205-02"
      })
  void aRealModuleReadsAsEthtoolReadIt(String name) throws IOException {
    CableModule cable =
        CableModule.parse(
            HexDumpRow.dump(Files.readAllBytes(Outside.shared("eeprom/" + name + ".bin"))));
    EthtoolView ethtool =
        new EthtoolView(Files.readString(Outside.shared("eeprom/" + name + ".ethtool-6.1.txt")), 0);

    ethtool.assertSameLabel(cable);
    ethtool.assertSameReadings(cable);
    if (name.startsWith("sfp")) {
      ethtool.assertSameAlarms(cable);
    }
    assertThat(cable.checksums()).isNotEmpty().allMatch(CableModule.Checksum::ok);
  }
}
