package io.verbena.bench;

import java.io.IOException;
import java.time.Duration;
import java.util.List;

/**
 * Two programs of one daemon stream UC WRITEs to a host where nothing receives them, so the cores
 * are the senders' alone. The second starts when the first has made the daemon busy.
 */
record DaemonLoopsTrial(int loops) implements BenchTrial {
  private static final Duration PATIENCE = Duration.ofMinutes(1);

  @Override
  public String name() {
    return loops + (loops == 1 ? " loop" : " loops");
  }

  @Override
  public String run(PinnedHosts hosts, BenchOptions options)
      throws IOException, InterruptedException {
    int warmUp = BenchPrograms.WARM_UP_SECONDS;
    try (BenchProcess _ =
            hosts.startClient(options.verbena("daemon --event-loops " + loops)).ready("serving");
        BenchProcess first = hosts.startClient(sender(hosts, options, warmUp + 1)).ready("busy");
        BenchProcess second = hosts.startClient(sender(hosts, options, warmUp))) {
      return "{\"gbit_per_s\":" + (gigabits(first) + gigabits(second)) + "}";
    }
  }

  private static List<String> sender(PinnedHosts hosts, BenchOptions options, int warmUpSeconds) {
    return options.verbena(
        "run %s %s %d %d"
            .formatted(
                BenchPrograms.built("uc-sender"),
                hosts.serverAddress(),
                warmUpSeconds,
                options.seconds()));
  }

  private static double gigabits(BenchProcess sender) throws IOException, InterruptedException {
    return Double.parseDouble(sender.awaitSuccess(PATIENCE).strip().lines().toList().getLast());
  }
}
