package io.verbena.bench;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The benchmark's driver, which runs the chosen rows round by round and prints the table. */
public final class Bench {
  private static final int FAILED = 1;
  private static final int MISUSED = 2;
  private static final int MISSED = 3;

  private Bench() {}

  public static void main(String[] arguments) throws InterruptedException {
    System.exit(run(new ArrayList<>(List.of(arguments))));
  }

  private static int run(List<String> arguments) throws InterruptedException {
    boolean parseOnly = arguments.remove("--parse-only");
    if (arguments.contains("--help")) {
      System.out.println(BenchOptions.USAGE);
      return 0;
    }
    BenchOptions options;
    try {
      options = BenchOptions.parse(arguments);
    } catch (IllegalArgumentException e) {
      System.err.println("bench: " + e.getMessage());
      return MISUSED;
    }
    try {
      return parseOnly ? 0 : measure(PinnedHosts.fromEnvironment(), options);
    } catch (IOException | IllegalArgumentException e) {
      System.err.println("bench: " + e.getMessage());
      return FAILED;
    }
  }

  private static int measure(PinnedHosts hosts, BenchOptions options)
      throws IOException, InterruptedException {
    List<BenchRow.Figure> figures =
        options.rows().stream().flatMap(row -> row.figures().stream()).distinct().toList();
    List<BenchTrial> trials = figures.stream().map(BenchRow.Figure::trial).distinct().toList();
    Map<BenchRow.Figure, List<Double>> samples = new HashMap<>();
    for (int round = 1; round <= options.rounds(); round++) {
      // The order alternates, so that a drift in the machine's speed favours no trial.
      for (BenchTrial trial : round % 2 == 1 ? trials : trials.reversed()) {
        String output = trial.run(hosts, options);
        List<String> values = new ArrayList<>();
        for (BenchRow.Figure figure : figures) {
          if (figure.trial().equals(trial)) {
            double value = figure.reader().applyAsDouble(output);
            samples.computeIfAbsent(figure, _ -> new ArrayList<>()).add(value);
            values.add(ResultTable.format(value));
          }
        }
        System.err.printf(
            "round %d of %d, %s: %s%n", round, options.rounds(), trial.name(), values);
      }
    }
    List<BenchResult> results =
        options.rows().stream()
            .map(row -> BenchResult.of(row, figure -> requireNonNull(samples.get(figure))))
            .toList();
    System.out.printf(
        "Median (min-max) of %d rounds of %d s; veth at MTU 1500; cores %d and %d; I/O mode: %s%n%n%s%n",
        options.rounds(),
        options.seconds(),
        hosts.clientCore(),
        hosts.serverCore(),
        options.io().orElse("default"),
        new ResultTable(results));
    if (options.plot().isPresent()) {
      Files.writeString(options.plot().get(), new RatioPlot(results).toString());
    }
    if (options.table().isPresent()) {
      Files.writeString(options.table().get(), new ResultTable(results).withoutTargets() + "\n");
    }
    return results.stream().allMatch(BenchResult::isMet) ? 0 : MISSED;
  }
}
