package io.verbena.bench;

import java.io.IOException;

/** Programs under {@code verbena run}. Each host's daemon is fresh, and shares that host's core. */
record ServedTrial(PairTrial programs, int warmUpSeconds) implements Trial {
  @Override
  public String name() {
    return programs.name();
  }

  @Override
  public String run(Hosts hosts, Options options) throws IOException, InterruptedException {
    try (Child client = hosts.startClient(Programs.launcher("daemon"));
        Child server = hosts.startServer(Programs.launcher("daemon"))) {
      client.awaitOutput("serving");
      server.awaitOutput("serving");
      programs.run(hosts, options.lasting(warmUpSeconds));
      return programs.run(hosts, options);
    }
  }
}
