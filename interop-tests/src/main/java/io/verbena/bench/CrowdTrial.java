package io.verbena.bench;

import java.io.IOException;
import java.util.List;

/**
 * One queue pair of 10,000, by {@link Turns} with one that is alone on hosts of its own. It gives
 * their speeds as {@code crowded} and {@code alone}, and then what the first printed.
 */
record CrowdTrial() implements Trial {
  @Override
  public String name() {
    return "10,000 queue pairs, and one alone";
  }

  @Override
  public String run(Hosts hosts, Options options) throws IOException, InterruptedException {
    try (NewHosts second = NewHosts.beside(hosts)) {
      List<String> outputs = Turns.run(side(10_000, hosts), side(1, second.hosts()), options);
      return "{\"crowded\":%s,\"alone\":%s}%s"
          .formatted(
              Turns.gigabits(outputs.getFirst()),
              Turns.gigabits(outputs.getLast()),
              outputs.getFirst());
    }
  }

  private static Turns.Side side(int queuePairs, Hosts hosts) {
    return new Turns.Side(
        Programs.crowd(queuePairs, Turns.WARM_UP_SECONDS), hosts, List.of(), "connected");
  }
}
