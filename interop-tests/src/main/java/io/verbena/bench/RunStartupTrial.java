package io.verbena.bench;

import java.io.IOException;
import java.time.Duration;

/** Times {@code verbena run ibv_devices} with no daemon, and then with the one that it started. */
final class RunStartupTrial implements BenchTrial {
  private static final Duration LIMIT = Duration.ofSeconds(30);

  @Override
  public String name() {
    return "verbena run ibv_devices";
  }

  @Override
  public String run(PinnedHosts hosts, BenchOptions options)
      throws IOException, InterruptedException {
    try {
      return "{\"cold\":" + seconds(hosts, options) + ",\"warm\":" + seconds(hosts, options) + "}";
    } finally {
      try (BenchProcess stop = hosts.startClient(options.verbena("stop"))) {
        stop.awaitSuccess(LIMIT);
      }
    }
  }

  private static double seconds(PinnedHosts hosts, BenchOptions options)
      throws IOException, InterruptedException {
    long start = System.nanoTime();
    try (BenchProcess child = hosts.startClient(options.verbena("run ibv_devices"))) {
      String output = child.awaitSuccess(LIMIT);
      if (!output.contains("rxe0")) {
        throw new IOException("ibv_devices found no device:\n" + output);
      }
      return (System.nanoTime() - start) / 1e9;
    }
  }
}
