package io.verbena.bench;

import java.io.IOException;
import java.util.List;

/**
 * Compares Java on libibverbs, by {@link TimeSlicedPairs}, with {@code ib_write_bw}, both under
 * {@code verbena run}. The output has their speeds as {@code java} and {@code perftest}.
 *
 * <p>Each pair has hosts and daemons of its own. A shared daemon would work off the stopped
 * program's queue in the other's turn.
 */
record LibibverbsBackendTrial() implements BenchTrial {
  /** The time that a JVM needs to start and connect on half a core, before its warm-up begins. */
  private static final int START_SECONDS = 2;

  /**
   * By default ib_write_bw signals each request, which costs its daemon more than the lists of perf
   * do.
   */
  private static final String AS_PERF_POSTS = "--tx-depth 64 --post_list 16 --cq-mod 16";

  @Override
  public String name() {
    return "verbena write --device rxe0, and ib_write_bw";
  }

  @Override
  public String run(PinnedHosts hosts, BenchOptions options)
      throws IOException, InterruptedException {
    try (ExtraHosts second = ExtraHosts.beside(hosts);
        DaemonPair ours = DaemonPair.start(hosts, options);
        DaemonPair theirs = DaemonPair.start(second.hosts(), options)) {
      List<String> outputs =
          TimeSlicedPairs.run(
              side(BenchPrograms.backendWrite(TimeSlicedPairs.WARM_UP_SECONDS), hosts, ours),
              side(
                  BenchPrograms.perftestBandwidth(
                      "ib_write_bw",
                      START_SECONDS + TimeSlicedPairs.WARM_UP_SECONDS,
                      AS_PERF_POSTS),
                  second.hosts(),
                  theirs),
              options);
      return "{\"java\":%s,\"perftest\":%s}"
          .formatted(
              TimeSlicedPairs.gigabits(outputs.getFirst()),
              TimeSlicedPairs.whileRunning(OutputParser.perftestGigabits(outputs.getLast())));
    }
  }

  private static TimeSlicedPairs.Side side(
      ClientServerTrial pair, PinnedHosts hosts, DaemonPair daemons) {
    return new TimeSlicedPairs.Side(pair, hosts, daemons.client(), daemons.server());
  }
}
