package io.verbena.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.verbena.sm.settings.SmSetting;
import io.verbena.sm.sweep.SmConfiguration;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import picocli.CommandLine;

/** Mistakes are told before any port is opened. */
class SmCommandTest {
  @TempDir Path directory;

  @ParameterizedTest
  @CsvSource({
    "-p,16",
    "-l,8",
    "-s,soon",
    "-g,xyz",
    "-R,fastest",
    "-t,0",
    "--subnet_prefix,xyz",
    "-Z,sideways"
  })
  void aBadValueIsNamedWithItsFlag(String flag, String value) {
    Outcome outcome = Outcome.of("sm " + flag + " " + value);
    assertThat(outcome.status()).isEqualTo(2);
    assertThat(outcome.err()).contains(flag + ": ", value).hasLineCount(1);
  }

  @ParameterizedTest
  @ValueSource(strings = {"-F", "-a", "-f"})
  void aFileThatIsNotThereIsNamed(String flag) {
    String path = directory.resolve("no/such").toString();
    Outcome outcome = Outcome.of("sm " + flag + " " + path);
    assertThat(outcome.status()).isOne();
    assertThat(outcome.err()).contains(path, "no such file").hasLineCount(1);
  }

  @Test
  void aBadLineIsNamed() throws IOException {
    Path file = Files.writeString(directory.resolve("opensm.conf"), "# ours\nlmc 9\n");
    assertThat(Outcome.of("sm -F " + file).err()).contains(file + ":2: lmc");
  }

  @ParameterizedTest
  @CsvSource({
    "--congestion_control,congestion_control",
    "-U routes,lfts_file",
    "-d2 -d0,ignore_other_sm"
  })
  void aFlagThatCannotBeAppliedIsRefusedByName(String flags, String setting) {
    Outcome outcome = Outcome.of("sm " + flags);
    assertThat(outcome.status()).isEqualTo(2);
    assertThat(outcome.err()).contains("cannot apply " + setting).hasLineCount(1);
  }

  @Test
  void openSmsFlagsOverrideTheFile() throws IOException {
    Path file =
        Files.writeString(
            directory.resolve("opensm.conf"), "qos FALSE\ntransaction_timeout 50\nsm_sl 2");
    SmDaemonOptions options =
        CommandLine.populateCommand(
            new SmDaemonOptions(),
            ("-F "
                    + file
                    + " -Q -r -t 300 --subnet_prefix fe80000000000001 -k 10 -v -v -A -d2 -D 0x43")
                .split(" ", -1));
    SmConfiguration loaded = options.loadWithoutSystemFiles(_ -> {});
    assertThat(loaded.get(SmSetting.QOS)).isTrue();
    assertThat(loaded.get(SmSetting.REASSIGN_LIDS)).isTrue();
    assertThat(loaded.get(SmSetting.TRANSACTION_TIMEOUT)).isEqualTo(300);
    assertThat(loaded.get(SmSetting.SUBNET_PREFIX)).isEqualTo(0xfe80_0000_0000_0001L);
    assertThat(loaded.get(SmSetting.SM_KEY)).isEqualTo(16);
    assertThat(loaded.get(SmSetting.SM_SL)).isEqualTo(2);
    assertThat(loaded.get(SmSetting.SM_INACTIVE)).isFalse();
  }
}
