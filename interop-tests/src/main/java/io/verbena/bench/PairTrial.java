package io.verbena.bench;

import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.function.BiFunction;

/**
 * A client on one host against a fresh server on the other.
 *
 * @param ready what the server prints once it can be reached
 */
record PairTrial(String name, Command server, String ready, Command client) implements Trial {
  /** Makes a command line from the server's address and the options. */
  interface Command extends BiFunction<String, Options, List<String>> {}

  @Override
  public String run(Hosts hosts, Options options) throws IOException, InterruptedException {
    try (Child _ = startServer(hosts, options)) {
      return runClient(hosts, options);
    }
  }

  Child startServer(Hosts hosts, Options options) throws IOException, InterruptedException {
    return hosts.startServer(server.apply(hosts.serverAddress(), options)).ready(ready);
  }

  String runClient(Hosts hosts, Options options) throws IOException, InterruptedException {
    try (Child child = startClient(hosts, options)) {
      return child.awaitSuccess(patience(options));
    }
  }

  Child startClient(Hosts hosts, Options options) throws IOException {
    return hosts.startClient(client.apply(hosts.serverAddress(), options));
  }

  static Duration patience(Options options) {
    return Duration.ofSeconds(60 + 10L * options.seconds());
  }
}
