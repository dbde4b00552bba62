package io.verbena.bench;

import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.function.Function;

/** A trial of one program, which needs neither host. */
record SingleProcessTrial(String name, Function<BenchOptions, List<String>> command)
    implements BenchTrial {
  @Override
  public String run(PinnedHosts hosts, BenchOptions options)
      throws IOException, InterruptedException {
    try (BenchProcess child = new BenchProcess(command.apply(options))) {
      return child.awaitSuccess(Duration.ofMinutes(10));
    }
  }
}
