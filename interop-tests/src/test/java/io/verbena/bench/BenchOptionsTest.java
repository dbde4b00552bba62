package io.verbena.bench;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class BenchOptionsTest {
  @Test
  void byDefaultEveryRowRunsFiveTimes() {
    assertThat(BenchOptions.parse(List.of()))
        .isEqualTo(
            new BenchOptions(
                BenchRows.ALL,
                5,
                3,
                Optional.empty(),
                Optional.empty(),
                Optional.empty(),
                BenchOptions.OWN_LAUNCHER));
  }

  @Test
  void rowsAreChosenByNameAndTheFirstRunsAllAtOnce() {
    assertThat(parse("--rows read,idle").rows())
        .extracting(BenchRow::title)
        .containsExactly("64 KiB READ", "idle listener");
    assertThat(parse("--rows first").rows())
        .extracting(BenchRow::name)
        .contains("write", "busy", "connect")
        .doesNotContain("warm");
    assertThat(parse("--rows warm").rows())
        .extracting(BenchRow::title)
        .contains("read: allocated by client", "read: allocated by listener");
  }

  @Test
  void theRowsAboutIsolationShareOneTrial() {
    assertThat(parse("--rows bystander,register,many-busy,cubic").rows())
        .flatExtracting(BenchRow::figures)
        .extracting(BenchRow.Figure::trial)
        .containsOnly(new IsolationTrial());
  }

  @Test
  void minutesAndSeedReachTheSoak() {
    assertThat(parse("--soak --minutes 2 --seed 7").rows())
        .extracting(row -> row.verbena().trial())
        .containsOnly(new SoakTrial(2, 7));
  }

  @Test
  void secondsAndIoModeReachVerbena() {
    BenchOptions options = parse("--seconds 7 --io nio");
    ClientServerTrial trial = BenchPrograms.verbena("write");

    assertThat(trial.server().apply("b", options)).endsWith("--listen", "--io", "nio");
    assertThat(trial.client().apply("b", options)).endsWith("--seconds", "7", "--io", "nio");
  }

  @Test
  void anotherBuildIsThePeerOfEachRowAndRunsTheSameTrial() {
    List<BenchRow> rows = parse("--against /old").rows();

    assertThat(rows.stream().map(BenchRow::name).distinct())
        .containsExactly("write", "latency", "run-write", "run-latency");
    for (BenchRow row : rows) {
      assertThat(row.target()).isEqualTo(BenchTarget.NONE);
      assertThat(row.peer().orElseThrow().trial())
          .isEqualTo(new OtherBuildTrial(row.verbena().trial(), Path.of("/old")));
    }
  }

  @Test
  void aTrialOfAnotherBuildRunsThatBuildsCommand() throws Exception {
    BenchTrial echo =
        new SingleProcessTrial(
            "echo", options -> List.of("echo", options.lasting(1).verbena("perf").getFirst()));
    PinnedHosts unused = new PinnedHosts("", 0, "", 1, "");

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
          --seed 3    | --seed is for --soak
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

  private static BenchOptions parse(String arguments) {
    return BenchOptions.parse(List.of(arguments.split(" ")));
  }
}
