package io.verbena.bench;

import java.io.IOException;

/**
 * A trial of programs under {@code verbena run}. The programs run twice, first to warm the daemons
 * up.
 */
record UnderRunTrial(ClientServerTrial programs) implements BenchTrial {
  @Override
  public String name() {
    return programs.name();
  }

  @Override
  public String run(PinnedHosts hosts, BenchOptions options)
      throws IOException, InterruptedException {
    try (DaemonPair _ = DaemonPair.start(hosts, options)) {
      programs.run(hosts, options.lasting(BenchPrograms.WARM_UP_SECONDS));
      return programs.run(hosts, options);
    }
  }
}
