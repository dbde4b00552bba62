package io.verbena.bench;

import static java.util.stream.Collectors.joining;

import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;

/**
 * Runs two client-server pairs at once, and lets each have the cores for 50 ms while the other is
 * stopped. Both then meet the same machine, so a difference of a percent shows though its speed
 * swings far more.
 */
final class TimeSlicedPairs {
  /** Each pair runs for half of the time. */
  static final int WARM_UP_SECONDS = 2 * BenchPrograms.WARM_UP_SECONDS;

  /** The pairs start a second or two apart, which has to be a small part of the measured time. */
  private static final int LENGTHENING = 6;

  /** The turns go on after one pair has ended, or the other would gain by that. */
  private static final String SWITCH =
      """
      trap 'kill -CONT $1 $2; exit' TERM
      echo turning
      while :; do
        kill -STOP $1; kill -CONT $2; read -rt 0.05 || (($? > 128)) || kill $$
        set -- "$2" "$1"
      done
      """;

  /**
   * A client-server pair and the hosts that it runs on.
   *
   * @param helpers the processes that work for the pair, which stop when the pair does
   * @param prepared what the client prints when its warm-up begins, if that is long after its start
   */
  record Side(
      ClientServerTrial pair, PinnedHosts hosts, List<BenchProcess> helpers, String prepared) {
    Side(ClientServerTrial pair, PinnedHosts hosts, BenchProcess... helpers) {
      this(pair, hosts, List.of(helpers), "");
    }

    private BenchProcess startClient(BenchOptions options)
        throws IOException, InterruptedException {
      return pair.startClient(hosts, options).ready(prepared);
    }

    private String pids(BenchProcess server, BenchProcess client) {
      return Stream.concat(helpers.stream(), Stream.of(server, client))
          .map(child -> Long.toString(child.pid()))
          .collect(joining(" "));
    }
  }

  private TimeSlicedPairs() {}

  /** Returns what the two clients print. On the same hosts, they must not use the same ports. */
  static List<String> run(Side one, Side other, BenchOptions usual)
      throws IOException, InterruptedException {
    BenchOptions options = usual.lasting(LENGTHENING * usual.seconds());
    try (BenchProcess oneServer = one.pair.startServer(one.hosts, options);
        BenchProcess otherServer = other.pair.startServer(other.hosts, options);
        BenchProcess oneClient = one.startClient(options);
        BenchProcess otherClient = other.startClient(options);
        BenchProcess _ =
            new BenchProcess(
                    List.of(
                        // Without real-time priority, a side with more threads gets longer turns.
                        "chrt",
                        "--fifo",
                        "1",
                        "bash",
                        "-c",
                        SWITCH,
                        "turns",
                        one.pids(oneServer, oneClient),
                        other.pids(otherServer, otherClient)))
                .ready("turning")) {
      Duration limit = ClientServerTrial.patience(options);
      return List.of(oneClient.awaitSuccess(limit), otherClient.awaitSuccess(limit));
    }
  }

  /** Returns a client's speed during its own turns, from the JSON that the client printed. */
  static double gigabits(String output) {
    return whileRunning(OutputParser.jsonNumber(output, "gbit_per_s"));
  }

  /** Doubles a client's speed, which the client measured over both pairs' turns. */
  static double whileRunning(double speed) {
    return 2 * speed;
  }
}
