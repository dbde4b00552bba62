package io.verbena.bench;

import static java.util.stream.Collectors.joining;

import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;

/**
 * Runs two pairs at once, and lets each have the cores for 50 ms while the other is stopped. Both
 * then meet the same machine, so a difference of a percent shows though its speed swings far more.
 */
final class Turns {
  /** Each pair runs for half of the time. */
  static final int WARM_UP_SECONDS = 2 * Programs.WARM_UP_SECONDS;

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
   * A pair and where it runs.
   *
   * @param helpers the processes that work for it, which stop when it does
   * @param prepared what its client prints when its warm-up begins, if that is long after its start
   */
  record Side(PairTrial pair, Hosts hosts, List<Child> helpers, String prepared) {
    Side(PairTrial pair, Hosts hosts, Child... helpers) {
      this(pair, hosts, List.of(helpers), "");
    }

    private Child startClient(Options options) throws IOException, InterruptedException {
      return pair.startClient(hosts, options).ready(prepared);
    }

    private String pids(Child server, Child client) {
      return Stream.concat(helpers.stream(), Stream.of(server, client))
          .map(child -> Long.toString(child.pid()))
          .collect(joining(" "));
    }
  }

  private Turns() {}

  /** Returns what the two clients print. On the same hosts, they must not use the same ports. */
  static List<String> run(Side one, Side other, Options usual)
      throws IOException, InterruptedException {
    Options options = usual.lasting(LENGTHENING * usual.seconds());
    try (Child oneServer = one.pair.startServer(one.hosts, options);
        Child otherServer = other.pair.startServer(other.hosts, options);
        Child oneClient = one.startClient(options);
        Child otherClient = other.startClient(options);
        Child _ =
            new Child(
                    List.of(
                        // Or else a turn would last longer, the more threads its side has.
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
      Duration limit = PairTrial.patience(options);
      return List.of(oneClient.awaitSuccess(limit), otherClient.awaitSuccess(limit));
    }
  }

  /** The speed while it ran, of a client that prints it as JSON. */
  static double gigabits(String output) {
    return whileRunning(Outputs.jsonNumber(output, "gbit_per_s"));
  }

  /** A client's speed is over both pairs' turns. */
  static double whileRunning(double speed) {
    return 2 * speed;
  }
}
