package io.verbena.sm.smp;

import io.verbena.sm.port.DirectedRoute;
import java.util.function.Consumer;

/** One Get or Set, through all its attempts. */
final class PendingSmp {
  final SmpTarget agent;

  /** The agent's route when the request was made. */
  final DirectedRoute route;

  final byte[] smp;
  final Consumer<SmpReply> then;

  /**
   * Whether the exchange made it, to check a link. It tries each key once, and its callback runs
   * under the exchange's lock, on whichever thread ends it.
   */
  boolean isCheck;

  int attempts;
  int transaction;
  long firstKey;
  long deadline;
  SmpReply reply = SmpReply.TIMED_OUT;

  PendingSmp(SmpTarget agent, int method, int attribute, int modifier, Consumer<SmpReply> then) {
    this.agent = agent;
    this.route = agent.route();
    this.smp = route.request(method, attribute, modifier);
    this.then = then;
  }
}
