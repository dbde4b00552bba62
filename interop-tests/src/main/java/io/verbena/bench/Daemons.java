package io.verbena.bench;

import java.io.IOException;

/** A fresh daemon on each host, which shares that host's core. */
record Daemons(Child client, Child server) implements AutoCloseable {
  static Daemons start(Hosts hosts, Options options) throws IOException, InterruptedException {
    Child client = hosts.startClient(options.verbena("daemon")).ready("serving");
    try {
      return new Daemons(client, hosts.startServer(options.verbena("daemon")).ready("serving"));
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
