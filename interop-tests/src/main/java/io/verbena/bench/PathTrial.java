package io.verbena.bench;

import java.io.IOException;

/**
 * A trial on two hosts of its own, whose link is not the usual one.
 *
 * @param path options of {@code two-hosts}
 */
record PathTrial(Trial trial, String path) implements Trial {
  @Override
  public String name() {
    return trial.name() + " (" + path + ")";
  }

  @Override
  public String run(Hosts usual, Options options) throws IOException, InterruptedException {
    try (NewHosts own = NewHosts.beside(usual, path)) {
      return trial.run(own.hosts(), options);
    }
  }
}
