package io.verbena.bench;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;

/**
 * A run of {@code verbena perf} whose two ends both serve metrics, or both record, by {@link
 * TimeSlicedPairs} with one that does neither. The output has their speeds as {@code observed} and
 * {@code plain}.
 */
record ObservationCostTrial(boolean recorded) implements BenchTrial {
  private static final ClientServerTrial WRITE =
      BenchPrograms.verbena("write --size 64K", TimeSlicedPairs.WARM_UP_SECONDS);

  /** Five times as often as Prometheus usually asks, so that a short run has a scrape in it. */
  private static final List<String> SCRAPER =
      List.of(
          "bash",
          "-c",
          "while sleep 6; do { printf 'GET /metrics HTTP/1.0\\r\\n\\r\\n' >&3; head -n 1 <&3; }"
              + " 3<>/dev/tcp/127.0.0.1/9464; done");

  @Override
  public String name() {
    return "with and without " + (recorded ? "--record" : "--metrics");
  }

  @Override
  public String run(PinnedHosts hosts, BenchOptions options)
      throws IOException, InterruptedException {
    return recorded ? record(hosts, options) : scrape(hosts, options);
  }

  private String scrape(PinnedHosts hosts, BenchOptions options)
      throws IOException, InterruptedException {
    try (BenchProcess client = hosts.startClient(SCRAPER);
        BenchProcess server = hosts.startServer(SCRAPER)) {
      String output = compare(with("--metrics=9464", "--metrics=9464"), hosts, options);
      client.awaitOutput("200 OK");
      server.awaitOutput("200 OK");
      return output;
    }
  }

  private String record(PinnedHosts hosts, BenchOptions options)
      throws IOException, InterruptedException {
    Path directory = Files.createTempDirectory("verbena-bench");
    try {
      return compare(
          with(
              "--record=" + directory.resolve("server"), "--record=" + directory.resolve("client")),
          hosts,
          options);
    } finally {
      try (Stream<Path> files = Files.walk(directory)) {
        for (Path file : files.sorted(Comparator.reverseOrder()).toList()) {
          Files.delete(file);
        }
      }
    }
  }

  private String compare(ClientServerTrial observed, PinnedHosts hosts, BenchOptions options)
      throws IOException, InterruptedException {
    ClientServerTrial plain = with("--udp-port=4793", "--udp-port=4793");
    List<String> outputs =
        TimeSlicedPairs.run(
            new TimeSlicedPairs.Side(observed, hosts),
            new TimeSlicedPairs.Side(plain, hosts),
            options);
    if (outputs.getFirst().contains("has stopped")) {
      throw new IOException("The recording did not last:\n" + outputs.getFirst());
    }
    return "{\"observed\":%s,\"plain\":%s}"
        .formatted(
            TimeSlicedPairs.gigabits(outputs.getFirst()),
            TimeSlicedPairs.gigabits(outputs.getLast()));
  }

  private ClientServerTrial with(String serverOption, String clientOption) {
    return new ClientServerTrial(
        name(),
        with(WRITE.server(), serverOption),
        WRITE.ready(),
        with(WRITE.client(), clientOption));
  }

  private static ClientServerTrial.Command with(ClientServerTrial.Command command, String option) {
    return (host, options) ->
        Stream.concat(command.apply(host, options).stream(), Stream.of(option)).toList();
  }
}
