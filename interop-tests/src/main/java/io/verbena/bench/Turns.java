package io.verbena.bench;

import java.io.IOException;
import java.time.Duration;
import java.util.List;

/**
 * Runs two pairs at once, and lets each have the cores for 50 ms while the other is stopped. Both
 * then meet the same machine, so a difference of a percent shows though its speed swings far more.
 */
final class Turns {
  /** The turns go on after one pair has ended, or the other would gain by that. */
  private static final String SWITCH =
      """
      trap 'kill -CONT "$@"; exit' TERM
      while :; do
        kill -STOP "$1" "$2"; kill -CONT "$3" "$4"; read -rt 0.05 || (($? > 128)) || kill $$
        set -- "$3" "$4" "$1" "$2"
      done
      """;

  private Turns() {}

  /** Returns what the two clients print. They must not use the same ports. */
  static List<String> run(PairTrial one, PairTrial other, Hosts hosts, Options options)
      throws IOException, InterruptedException {
    try (Child oneServer = one.startServer(hosts, options);
        Child otherServer = other.startServer(hosts, options);
        Child oneClient = one.startClient(hosts, options);
        Child otherClient = other.startClient(hosts, options);
        Child _ =
            new Child(
                List.of(
                    "bash",
                    "-c",
                    SWITCH,
                    "turns",
                    Long.toString(oneServer.pid()),
                    Long.toString(oneClient.pid()),
                    Long.toString(otherServer.pid()),
                    Long.toString(otherClient.pid())))) {
      Duration limit = PairTrial.patience(options);
      return List.of(oneClient.awaitSuccess(limit), otherClient.awaitSuccess(limit));
    }
  }
}
