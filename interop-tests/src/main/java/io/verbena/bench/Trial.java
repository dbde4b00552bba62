package io.verbena.bench;

import java.io.IOException;

/** One run of one program. */
interface Trial {
  String name();

  /** Returns the output, for {@link Row.Figure}s to read. */
  String run(Hosts hosts, Options options) throws IOException, InterruptedException;
}
