package io.verbena.bench;

import java.io.IOException;

/** A fresh daemon on each host, which shares that host's core. */
record DaemonPair(BenchProcess client, BenchProcess server) implements AutoCloseable {
  static DaemonPair start(PinnedHosts hosts, BenchOptions options)
      throws IOException, InterruptedException {
    BenchProcess client = hosts.startClient(options.verbena("daemon")).ready("serving");
    try {
      return new DaemonPair(client, hosts.startServer(options.verbena("daemon")).ready("serving"));
    } catch (IOException | InterruptedException e) {
      client.close();
      throw e;
    }
  }

  @Override
  public void close() throws IOException {
    try (client) {
      server.close();
    }
  }
}
