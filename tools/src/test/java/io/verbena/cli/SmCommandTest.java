package io.verbena.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Mistakes are told before any port is opened. */
class SmCommandTest {
  @TempDir Path directory;

  @ParameterizedTest
  @CsvSource({"-p,16", "-l,8", "-s,soon", "-g,xyz", "-R,fastest"})
  void aBadValueIsNamedWithItsFlag(String flag, String value) {
    Outcome outcome = Outcome.of("sm " + flag + " " + value);
    assertThat(outcome.status()).isEqualTo(2);
    assertThat(outcome.err()).contains(flag + ": ", value).hasLineCount(1);
  }

  @ParameterizedTest
  @ValueSource(strings = {"-F", "-P", "-a", "-f"})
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
}
