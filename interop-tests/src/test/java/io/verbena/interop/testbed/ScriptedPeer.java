package io.verbena.interop.testbed;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.stream.Stream;

/** {@code peer.c} or {@code JavaPeer.java}, which answer each line with a line. */
public final class ScriptedPeer {
  private final ChildProcess child;
  private final long pid;

  /** Returns when the program has opened its device. */
  ScriptedPeer(ChildProcess child) {
    this.child = child;
    String answer = ask("pid");
    assertThat(answer).as(this::errors).containsOnlyDigits();
    pid = Long.parseLong(answer);
  }

  /** As its sandbox numbers it. */
  public long pid() {
    return pid;
  }

  public String ask(Object... words) {
    return child.exchange(
        Stream.of(words).map(String::valueOf).collect(joining(" ")), Peer.PATIENCE);
  }

  /** Gives a command that must succeed. */
  public void order(Object... words) {
    assertThat(ask(words)).as(() -> List.of(words) + " " + errors()).isEqualTo("ok");
  }

  /** Connects to a listening peer, and checks that data goes both ways. */
  public void reach(String address, int port) {
    order("connect", address, port);
    order("check", port);
  }

  /** What it has printed on standard error. */
  public String errors() {
    return child.log();
  }

  /** Ends its input, and demands that it then succeeds. */
  public void finish() {
    child.finish();
  }
}
