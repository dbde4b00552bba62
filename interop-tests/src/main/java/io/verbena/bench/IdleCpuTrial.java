package io.verbena.bench;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;

/** Gives the share of a core, in percent, that a listener uses after its client has left. */
final class IdleCpuTrial implements BenchTrial {
  private static final Duration SETTLING = Duration.ofSeconds(1);
  private static final Duration WATCHED = Duration.ofSeconds(10);

  /** Linux's USER_HZ is 100 on every architecture that a JDK 25 runs on. */
  private static final double TICKS_PER_SECOND = 100;

  private final ClientServerTrial visit = BenchPrograms.verbena("write", 0);

  @Override
  public String name() {
    return "verbena idle";
  }

  @Override
  public String run(PinnedHosts hosts, BenchOptions options)
      throws IOException, InterruptedException {
    BenchOptions brief = options.lasting(1);
    try (BenchProcess listener = visit.startServer(hosts, brief)) {
      visit.runClient(hosts, brief);
      return percentOfCore(listener.pid());
    }
  }

  /** Watches a process once it has settled. */
  static String percentOfCore(long pid) throws IOException, InterruptedException {
    Thread.sleep(SETTLING);
    Path stat = Path.of("/proc", Long.toString(pid), "stat");
    long start = System.nanoTime();
    long before = OutputParser.cpuTicks(Files.readString(stat));
    Thread.sleep(WATCHED);
    long used = OutputParser.cpuTicks(Files.readString(stat)) - before;
    return Double.toString(100 * used / TICKS_PER_SECOND / ((System.nanoTime() - start) / 1e9));
  }
}
