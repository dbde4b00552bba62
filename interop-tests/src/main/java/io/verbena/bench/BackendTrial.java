package io.verbena.bench;

import java.io.IOException;
import java.util.List;

/**
 * Java on libibverbs by {@link Turns} with {@code ib_write_bw}, both under {@code verbena run}. It
 * gives their speeds as {@code java} and {@code perftest}.
 *
 * <p>Each has hosts and daemons of its own. A shared daemon would work off the stopped program's
 * queue in the other's turn.
 */
record BackendTrial() implements Trial {
  /** What a JVM needs to start and connect on half a core, before its warm-up begins. */
  private static final int START_SECONDS = 2;

  /** By default it signals each request, which costs its daemon more than the lists of perf do. */
  private static final String AS_PERF_POSTS = "--tx-depth 64 --post_list 16 --cq-mod 16";

  @Override
  public String name() {
    return "verbena write --device rxe0, and ib_write_bw";
  }

  @Override
  public String run(Hosts hosts, Options options) throws IOException, InterruptedException {
    try (NewHosts second = NewHosts.beside(hosts);
        Daemons ours = Daemons.start(hosts, options);
        Daemons theirs = Daemons.start(second.hosts(), options)) {
      List<String> outputs =
          Turns.run(
              side(Programs.backendWrite(Turns.WARM_UP_SECONDS), hosts, ours),
              side(
                  Programs.ibWriteBandwidth(START_SECONDS + Turns.WARM_UP_SECONDS, AS_PERF_POSTS),
                  second.hosts(),
                  theirs),
              options);
      return "{\"java\":%s,\"perftest\":%s}"
          .formatted(
              Turns.gigabits(outputs.getFirst()),
              Turns.whileRunning(Outputs.perftestGigabits(outputs.getLast())));
    }
  }

  private static Turns.Side side(PairTrial pair, Hosts hosts, Daemons daemons) {
    return new Turns.Side(pair, hosts, daemons.client(), daemons.server());
  }
}
