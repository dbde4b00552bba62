package io.verbena.bench;

import java.io.IOException;

/**
 * A trial on two hosts of its own, whose link is not the usual one.
 *
 * @param path options of {@code two-hosts}
 */
record CustomLinkTrial(BenchTrial trial, String path) implements BenchTrial {
  @Override
  public String name() {
    return trial.name() + " (" + path + ")";
  }

  @Override
  public String run(PinnedHosts usual, BenchOptions options)
      throws IOException, InterruptedException {
    try (ExtraHosts own = ExtraHosts.beside(usual, path)) {
      return trial.run(own.hosts(), options);
    }
  }
}
