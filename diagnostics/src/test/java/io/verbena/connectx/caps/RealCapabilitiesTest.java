package io.verbena.connectx.caps;

import static org.assertj.core.api.Assertions.assertThat;

import io.verbena.connectx.text.Outside;
import io.verbena.connectx.text.PastedText;
import java.io.IOException;
import java.math.BigInteger;
import java.nio.file.Files;
import java.util.HashMap;
import java.util.Map;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;

class RealCapabilitiesTest {
  @Test
  void theQosPageOfARealCardReadsAsItsVendorDecodedIt() throws IOException {
    String text = Files.readString(Outside.shared("mlx5/hca-cap-qos-raw-and-decoded.txt"));
    Map<String, BigInteger> theirs = new HashMap<>();
    for (MatchResult line :
        PastedText.matching(text, Pattern.compile("(\\w+): 0x\\w+ \\((\\d+)\\)"))) {
      theirs.put("qos." + line.group(1), new BigInteger(line.group(2)));
    }
    // The vendor has since given the kernel's name to another field.
    theirs.put("qos.max_qos_para_vport", theirs.get("qos.max_qos_para_vport_old"));

    assertThat(CapabilityDump.parse(text).all())
        .hasSize(24)
        .allSatisfy(
            ours -> assertThat(ours.value()).as(ours.name()).isEqualTo(theirs.get(ours.name())));
  }
}
