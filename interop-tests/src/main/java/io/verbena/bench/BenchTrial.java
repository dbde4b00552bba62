package io.verbena.bench;

import java.io.IOException;

/** One run of one program. */
interface BenchTrial {
  String name();

  /** Runs the program and returns its output, for {@link BenchRow.Figure}s to read. */
  String run(PinnedHosts hosts, BenchOptions options) throws IOException, InterruptedException;
}
