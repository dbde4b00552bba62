package io.verbena.bench;

import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.function.BiFunction;

/**
 * A trial of a client on one host against a fresh server on the other.
 *
 * @param ready what the server prints once a client can reach it
 */
record ClientServerTrial(String name, Command server, String ready, Command client)
    implements BenchTrial {
  /** Makes a command line from the server's address and the options. */
  interface Command extends BiFunction<String, BenchOptions, List<String>> {}

  @Override
  public String run(PinnedHosts hosts, BenchOptions options)
      throws IOException, InterruptedException {
    try (BenchProcess _ = startServer(hosts, options)) {
      return runClient(hosts, options);
    }
  }

  BenchProcess startServer(PinnedHosts hosts, BenchOptions options)
      throws IOException, InterruptedException {
    return hosts.startServer(server.apply(hosts.serverAddress(), options)).ready(ready);
  }

  String runClient(PinnedHosts hosts, BenchOptions options)
      throws IOException, InterruptedException {
    try (BenchProcess child = startClient(hosts, options)) {
      return child.awaitSuccess(patience(options));
    }
  }

  BenchProcess startClient(PinnedHosts hosts, BenchOptions options) throws IOException {
    return hosts.startClient(client.apply(hosts.serverAddress(), options));
  }

  static Duration patience(BenchOptions options) {
    return Duration.ofSeconds(60 + 10L * options.seconds());
  }
}
