package io.verbena.bench;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;

/**
 * The benchmark's command line.
 *
 * @param launcher the {@code verbena} command that trials run
 */
record BenchOptions(
    List<BenchRow> rows,
    int rounds,
    int seconds,
    Optional<String> io,
    Optional<Path> plot,
    Optional<Path> table,
    Path launcher) {
  static final Path OWN_LAUNCHER = Path.of(System.getProperty("verbena.command", "verbena"));

  static final String USAGE =
      """
      usage: interop-tests/bench [--rows NAME,...] [--rounds N] [--seconds S] [--io MODE]
                                 [--plot FILE] [--table FILE]
             interop-tests/bench --against CHECKOUT|COMMIT [--rows NAME,...] [--rounds N] [--seconds S] [--io MODE]
             interop-tests/bench --soak [--minutes M] [--seed N]
        --rows     any of %s; default: all
        --rounds   runs of each program; default: 5
        --seconds  measured in each run; default: 3
        --io       io_uring, epoll or nio; default: Verbena's own choice
        --plot     where to draw the ratios to the peers, as SVG
        --table    where to write the figures without their targets, as Markdown
        --against  another build, as the peer of each row; default rows: %s
        --soak     verified data beside loss and misbehaving programs, in place of the rows
        --minutes  of the soak; default: 30
        --seed     of the soak's choices; default: 1"""
          .formatted(BenchRows.names(), OtherBuildTrial.USUAL_ROWS);

  /**
   * Parses the arguments. A mistake throws {@link IllegalArgumentException}, with a sentence for
   * the user.
   */
  static BenchOptions parse(List<String> arguments) {
    List<BenchRow> rows =
        arguments.contains("--against") ? rows(OtherBuildTrial.USUAL_ROWS) : BenchRows.ALL;
    Optional<Path> against = Optional.empty();
    int rounds = 5;
    int seconds = 3;
    Optional<String> io = Optional.empty();
    Optional<Path> plot = Optional.empty();
    Optional<Path> table = Optional.empty();
    int minutes = 30;
    int seed = 1;
    for (Iterator<String> rest =
            arguments.stream().filter(word -> !word.equals("--soak")).iterator();
        rest.hasNext(); ) {
      String option = rest.next();
      String value = rest.hasNext() ? rest.next() : "";
      switch (option) {
        case "--rows" -> rows = rows(value);
        case "--against" ->
            against =
                Optional.of(Path.of(check(option, value, "[^-].*", "a checkout or a commit")));
        case "--rounds" -> rounds = count(option, value);
        case "--seconds" -> seconds = count(option, value);
        case "--minutes" -> minutes = count(option, value);
        case "--seed" -> seed = count(option, value);
        case "--io" ->
            io = Optional.of(check(option, value, "io_uring|epoll|nio", "io_uring, epoll or nio"));
        case "--plot" -> plot = Optional.of(writable(option, value));
        case "--table" -> table = Optional.of(writable(option, value));
        default -> throw new IllegalArgumentException("Unknown option " + option + ": see --help.");
      }
    }
    if (against.isPresent()) {
      if (arguments.contains("--soak") || plot.isPresent()) {
        throw new IllegalArgumentException(
            "--against has no targets: leave out --soak and --plot.");
      }
      rows = OtherBuildTrial.asPeerOf(rows, against.get());
    }
    if (arguments.contains("--soak")) {
      return new BenchOptions(
          IsolationRows.soak(minutes, seed), 1, 60 * minutes, io, plot, table, OWN_LAUNCHER);
    }
    if (arguments.contains("--minutes")) {
      throw new IllegalArgumentException("--minutes is for --soak: rows take --seconds.");
    }
    if (arguments.contains("--seed")) {
      throw new IllegalArgumentException("--seed is for --soak: rows choose nothing at random.");
    }
    return new BenchOptions(rows, rounds, seconds, io, plot, table, OWN_LAUNCHER);
  }

  BenchOptions lasting(int otherSeconds) {
    return new BenchOptions(rows, rounds, otherSeconds, io, plot, table, launcher);
  }

  BenchOptions launchedBy(Path otherLauncher) {
    return new BenchOptions(rows, rounds, seconds, io, plot, table, otherLauncher);
  }

  /** Returns the command line of {@code verbena ARGUMENTS}. */
  List<String> verbena(String arguments) {
    return BenchPrograms.command(launcher.toString(), arguments);
  }

  private static List<BenchRow> rows(String names) {
    return List.of(names.split(",", -1)).stream()
        .distinct()
        .flatMap(name -> BenchRows.named(name).stream())
        .distinct()
        .toList();
  }

  /** Checks a file at once, since it is written only after all rounds. */
  private static Path writable(String option, String name) {
    Path file = Path.of(name).toAbsolutePath();
    if (Files.isDirectory(file) || !Files.isWritable(file.resolveSibling("."))) {
      throw new IllegalArgumentException(
          "%s is '%s': name a file in a folder that you can write to.".formatted(option, name));
    }
    return file;
  }

  private static int count(String option, String value) {
    return Integer.parseInt(check(option, value, "[1-9]\\d{0,2}", "a whole number from 1 to 999"));
  }

  private static String check(String option, String value, String form, String fix) {
    if (!value.matches(form)) {
      throw new IllegalArgumentException("%s is '%s': use %s.".formatted(option, value, fix));
    }
    return value;
  }
}
