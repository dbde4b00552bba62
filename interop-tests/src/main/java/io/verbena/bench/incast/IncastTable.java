package io.verbena.bench.incast;

import io.verbena.verbs.CongestionControl;
import io.verbena.verbs.DeviceOptions;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Locale;

/** Prints the manual's table of {@link Incast} on several links, as Markdown. */
public final class IncastTable {
  private record Link(long gigabits, long micros) {}

  private static final List<Link> LINKS =
      List.of(
          new Link(1, 20_000),
          new Link(40, 100),
          new Link(10, 200),
          new Link(10, 100),
          new Link(10, 50),
          new Link(25, 20));

  private IncastTable() {}

  public static void main(String[] arguments) throws IOException, InterruptedException {
    List<CongestionControl> algorithms = new DeviceOptions().congestionControl();
    System.out.print("| Link | Queue |");
    algorithms.forEach(algorithm -> System.out.printf(" `%s` |", algorithm.name()));
    System.out.printf("%n|%s%n", "---|".repeat(2 + algorithms.size()));
    for (Link link : LINKS) {
      System.out.printf(
          Locale.ROOT,
          "| %d Gbit/s, %,d µs | %,d kB |",
          link.gigabits,
          link.micros,
          link.gigabits * link.micros / 8);
      for (CongestionControl algorithm : algorithms) {
        Incast.Result result =
            new Incast(
                    algorithm,
                    link.gigabits * 1_000_000_000,
                    Duration.ofNanos(1000 * link.micros),
                    false)
                .run(1, 4000);
        System.out.printf(
            Locale.ROOT,
            " %.0f%%, %.2f, %.2f%% |",
            100 * result.use(),
            result.fairness(),
            100 * result.dropped());
      }
      System.out.println();
    }
  }
}
