package io.verbena.sm.smp;

import java.util.function.Consumer;

/** One Get or Set, through all its attempts. */
final class Request {
  final Agent agent;
  final byte[] smp;
  final Consumer<Reply> then;
  int attempts;
  int transaction;
  long firstKey;
  long deadline;
  Reply reply = Reply.SILENCE;

  Request(Agent agent, byte[] smp, Consumer<Reply> then) {
    this.agent = agent;
    this.smp = smp;
    this.then = then;
  }
}
