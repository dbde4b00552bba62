package io.verbena.bench;

import java.io.IOException;

/** Programs under {@code verbena run}. They run twice, first to warm the daemons up. */
record ServedTrial(PairTrial programs) implements Trial {
  @Override
  public String name() {
    return programs.name();
  }

  @Override
  public String run(Hosts hosts, Options options) throws IOException, InterruptedException {
    try (Daemons _ = Daemons.start(hosts, options)) {
      programs.run(hosts, options.lasting(Programs.WARM_UP_SECONDS));
      return programs.run(hosts, options);
    }
  }
}
