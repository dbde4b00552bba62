package io.verbena.bench;

import java.io.IOException;
import java.time.Duration;
import java.util.List;

/**
 * A trial as a user first runs it: unpinned, and with the daemons that its programs start. They are
 * stopped afterwards, so that the next trial's are new too.
 */
record FirstRunTrial(BenchTrial trial, Place place) implements BenchTrial {
  private static final Duration STOPPING = Duration.ofSeconds(30);

  enum Place {
    TWO_HOSTS(""),
    ONE_HOST(", one host"),
    /** One host, with a CPU-bound process on each of its two cores. */
    BUSY_HOST(", busy host");

    private final String suffix;

    Place(String suffix) {
      this.suffix = suffix;
    }
  }

  @Override
  public String name() {
    return trial.name() + place.suffix;
  }

  @Override
  public String run(PinnedHosts hosts, BenchOptions options)
      throws IOException, InterruptedException {
    PinnedHosts used = (place == Place.TWO_HOSTS ? hosts : hosts.oneHost()).unpinned();
    if (place != Place.BUSY_HOST) {
      return runAndStop(used, options);
    }
    List<String> spin = List.of("timeout", "300", "sh", "-c", "while :; do :; done");
    try (BenchProcess _ = hosts.startClient(spin);
        BenchProcess _ = hosts.startServer(spin)) {
      return runAndStop(used, options);
    }
  }

  private String runAndStop(PinnedHosts hosts, BenchOptions options)
      throws IOException, InterruptedException {
    try {
      return trial.run(hosts, options);
    } finally {
      try (BenchProcess near = hosts.startClient(options.verbena("stop"));
          BenchProcess far = hosts.startServer(options.verbena("stop"))) {
        near.awaitEnd(STOPPING);
        far.awaitEnd(STOPPING);
      }
    }
  }
}
