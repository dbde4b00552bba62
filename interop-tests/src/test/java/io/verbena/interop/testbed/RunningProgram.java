package io.verbena.interop.testbed;

import static io.verbena.interop.testbed.Peer.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import org.awaitility.Awaitility;
import org.awaitility.core.ConditionFactory;

/** A program that runs on a {@link RdmaMachine}. */
public interface RunningProgram {
  /** What it has printed so far. */
  String output();

  /** Kills a program that outlasts {@link Peer#PATIENCE}. */
  ProcessResult awaitEnd();

  /** Sends SIGKILL, and waits for its effect. */
  void kill();

  /** Waits until the program has printed this. */
  default void awaitOutput(String text) {
    patiently().untilAsserted(() -> assertThat(output()).contains(text));
  }

  /** A wait that is long enough for a busy machine, and no longer than needed on an idle one. */
  static ConditionFactory patiently() {
    return Awaitility.await()
        .pollInSameThread()
        .pollDelay(Duration.ZERO)
        .pollInterval(Duration.ofMillis(20))
        .atMost(PATIENCE);
  }
}
