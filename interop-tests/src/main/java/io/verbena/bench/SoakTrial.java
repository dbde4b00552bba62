package io.verbena.bench;

import java.io.IOException;
import java.time.Duration;

/** Runs both ends of the soak, which each say at their end how their memory has grown. */
record SoakTrial(int minutes) implements BenchTrial {
  @Override
  public String name() {
    return "soak";
  }

  @Override
  public String run(PinnedHosts hosts, BenchOptions options)
      throws IOException, InterruptedException {
    String length = "scale.ConnectionSoak " + 60 * minutes + " ";
    try (BenchProcess server =
        hosts.startServer(BenchPrograms.java(length + hosts.serverAddress()))) {
      server.awaitOutput("listening");
      try (BenchProcess client =
          hosts.startClient(
              BenchPrograms.java(length + System.getenv("A_IP") + " " + hosts.serverAddress()))) {
        return client.awaitSuccess(Duration.ofMinutes(minutes + 2L))
            + server.awaitSuccess(Duration.ofMinutes(2));
      } catch (IOException e) {
        // If the server fails first, the client knows only that it fell silent.
        String said = server.output();
        throw new IOException(e.getMessage() + "The server said:\n" + said, e);
      }
    }
  }
}
