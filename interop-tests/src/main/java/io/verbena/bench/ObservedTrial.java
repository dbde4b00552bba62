package io.verbena.bench;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;

/** A run of {@code verbena perf} whose two ends both serve metrics, or both record. */
record ObservedTrial(PairTrial plain, boolean recorded) implements Trial {
  /** Five times as often as Prometheus usually asks, so that a short run has a scrape in it. */
  private static final List<String> SCRAPER =
      List.of(
          "bash",
          "-c",
          "while sleep 3; do { printf 'GET /metrics HTTP/1.0\\r\\n\\r\\n' >&3; head -n 1 <&3; }"
              + " 3<>/dev/tcp/127.0.0.1/9464; done");

  @Override
  public String name() {
    return plain.name() + (recorded ? " --record" : " --metrics");
  }

  @Override
  public String run(Hosts hosts, Options options) throws IOException, InterruptedException {
    return recorded ? record(hosts, options) : scrape(hosts, options);
  }

  private String scrape(Hosts hosts, Options options) throws IOException, InterruptedException {
    try (Child client = hosts.startClient(SCRAPER);
        Child server = hosts.startServer(SCRAPER)) {
      String output = with("--metrics=9464", "--metrics=9464").run(hosts, options);
      client.awaitOutput("200 OK");
      server.awaitOutput("200 OK");
      return output;
    }
  }

  private String record(Hosts hosts, Options options) throws IOException, InterruptedException {
    Path directory = Files.createTempDirectory("verbena-bench");
    try {
      String output =
          with("--record=" + directory.resolve("server"), "--record=" + directory.resolve("client"))
              .run(hosts, options);
      if (output.contains("has stopped")) {
        throw new IOException("The recording did not last:\n" + output);
      }
      return output;
    } finally {
      try (Stream<Path> files = Files.walk(directory)) {
        for (Path file : files.sorted(Comparator.reverseOrder()).toList()) {
          Files.delete(file);
        }
      }
    }
  }

  private PairTrial with(String serverOption, String clientOption) {
    return new PairTrial(
        name(),
        with(plain.server(), serverOption),
        plain.ready(),
        with(plain.client(), clientOption));
  }

  private static PairTrial.Command with(PairTrial.Command command, String option) {
    return (host, options) ->
        Stream.concat(command.apply(host, options).stream(), Stream.of(option)).toList();
  }
}
