package io.verbena.bench;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class OptionsTest {
  @Test
  void byDefaultEveryRowRunsFiveTimes() {
    assertThat(Options.parse(List.of()))
        .isEqualTo(new Options(Rows.ALL, 5, 3, Optional.empty(), Optional.empty()));
  }

  @Test
  void aChosenSpeedComesWithItsAllocation() {
    assertThat(parse("--rows read,idle").rows())
        .extracting(Row::title)
        .containsExactly(
            "64 KiB READ",
            "read: allocated by client",
            "read: allocated by listener",
            "idle listener");
  }

  @Test
  void secondsAndIoModeReachVerbena() {
    Options options = parse("--seconds 7 --io nio");
    PairTrial trial = Programs.verbena("write");

    assertThat(trial.server().apply("b", options)).endsWith("--listen", "--io", "nio");
    assertThat(trial.client().apply("b", options)).endsWith("--seconds", "7", "--io", "nio");
  }

  @Test
  void anotherBuildIsThePeerOfEachRowAndRunsTheSameTrial() {
    List<Row> rows = parse("--against /old").rows();

    assertThat(rows.stream().map(Row::name).distinct())
        .containsExactly("write", "latency", "run-write", "run-latency");
    for (Row row : rows) {
      assertThat(row.target()).isEqualTo(Target.NONE);
      assertThat(row.peer().orElseThrow().trial())
          .isEqualTo(new OtherBuildTrial(row.verbena().trial(), Path.of("/old")));
    }
  }

  @Test
  void aTrialOfAnotherBuildRunsThatBuildsCommand() throws Exception {
    Trial echo =
        new LoneTrial(
            "echo", options -> List.of("echo", options.lasting(1).verbena("perf").getFirst()));
    Hosts unused = new Hosts("", 0, "", 1, "");

    assertThat(new OtherBuildTrial(echo, Path.of("/old")).run(unused, parse("--rounds 1")))
        .isEqualTo("/old/verbena\n");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          --rows fast | no row 'fast'
          --rounds 0  | --rounds is '0'
          --seconds   | --seconds is ''
          --io select | --io is 'select'
          --minutes 3 | is for --soak
          --plot /no/such/file | --plot is '/no/such/file'
          --against   | --against is ''
          --against /old --rows scale | 'scale' can run only this checkout's build
          --against /old --soak | leave out --soak
          --quick     | Unknown option --quick
          """)
  void aMistakeIsNamed(String arguments, String message) {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> parse(arguments))
        .withMessageContaining(message);
  }

  private static Options parse(String arguments) {
    return Options.parse(List.of(arguments.split(" ")));
  }
}
