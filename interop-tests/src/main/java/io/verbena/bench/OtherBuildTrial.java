package io.verbena.bench;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** A trial that runs the {@code verbena} command of another checkout, for {@code --against}. */
record OtherBuildTrial(BenchTrial trial, Path checkout) implements BenchTrial {
  static final String USUAL_ROWS = "write,latency,run-write,run-latency";

  /** These rows link this checkout's jars, so both sides would measure the same build. */
  private static final Set<String> LINKED_ROWS = Set.of("scale", "loops", "incast", "rxe");

  /** Returns the rows with no targets, and with the other build in place of their peers. */
  static List<BenchRow> asPeerOf(List<BenchRow> rows, Path checkout) {
    return rows.stream().map(row -> asPeerOf(row, checkout)).toList();
  }

  private static BenchRow asPeerOf(BenchRow row, Path checkout) {
    if (LINKED_ROWS.contains(row.name())) {
      throw new IllegalArgumentException(
          "The row '%s' can run only this checkout's build: leave it or --against out."
              .formatted(row.name()));
    }
    BenchRow.Figure ours = row.verbena();
    var theirs = new BenchRow.Figure(new OtherBuildTrial(ours.trial(), checkout), ours.reader());
    // A title such as "p99 to median" ends with the usual peer.
    String title = row.title().replaceFirst(" to .*", "");
    return new BenchRow(row.name(), title, row.unit(), ours, Optional.of(theirs), BenchTarget.NONE);
  }

  @Override
  public String name() {
    return trial.name() + " of " + checkout.getFileName();
  }

  @Override
  public String run(PinnedHosts hosts, BenchOptions options)
      throws IOException, InterruptedException {
    return trial.run(hosts, options.launchedBy(checkout.resolve("verbena")));
  }
}
