package io.verbena.bench;

import java.io.IOException;
import java.util.List;

/**
 * Compares one queue pair of 10,000, by {@link TimeSlicedPairs}, with one that is alone on hosts of
 * its own. The output has their speeds as {@code crowded} and {@code alone}, and then what the
 * first printed.
 */
record ManyQueuePairsTrial() implements BenchTrial {
  @Override
  public String name() {
    return "10,000 queue pairs, and one alone";
  }

  @Override
  public String run(PinnedHosts hosts, BenchOptions options)
      throws IOException, InterruptedException {
    try (ExtraHosts second = ExtraHosts.beside(hosts)) {
      List<String> outputs =
          TimeSlicedPairs.run(side(10_000, hosts), side(1, second.hosts()), options);
      return "{\"crowded\":%s,\"alone\":%s}%s"
          .formatted(
              TimeSlicedPairs.gigabits(outputs.getFirst()),
              TimeSlicedPairs.gigabits(outputs.getLast()),
              outputs.getFirst());
    }
  }

  private static TimeSlicedPairs.Side side(int queuePairs, PinnedHosts hosts) {
    return new TimeSlicedPairs.Side(
        BenchPrograms.manyQueuePairs(queuePairs, TimeSlicedPairs.WARM_UP_SECONDS),
        hosts,
        List.of(),
        "connected");
  }
}
