package io.verbena.bench;

import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.function.Function;

/** A program that needs neither host. */
record LoneTrial(String name, Function<Options, List<String>> command) implements Trial {
  @Override
  public String run(Hosts hosts, Options options) throws IOException, InterruptedException {
    try (Child child = new Child(command.apply(options))) {
      return child.awaitSuccess(Duration.ofMinutes(10));
    }
  }
}
