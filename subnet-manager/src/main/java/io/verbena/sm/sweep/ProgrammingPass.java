package io.verbena.sm.sweep;

import io.verbena.sm.smp.SmpExchange;
import io.verbena.sm.smp.SmpReply;
import java.util.List;

/**
 * One attempt at programming the fabric.
 *
 * @param failures what went wrong, which another pass may not have
 * @param shortfalls what the hardware has no room for
 * @param ports those that are to be in service: end ports with a LID, and the links between them
 */
record ProgrammingPass(
    KnownFabric fabric,
    SmpExchange smps,
    SmConfiguration configuration,
    SweepFailures failures,
    SweepFailures shortfalls,
    List<KnownPort> ports) {

  ProgrammingPass(
      KnownFabric fabric,
      SmpExchange smps,
      SmConfiguration configuration,
      SweepFailures failures,
      SweepFailures shortfalls) {
    this(
        fabric,
        smps,
        configuration,
        failures,
        shortfalls,
        fabric.ports().stream().filter(ProgrammingPass::isInService).toList());
  }

  private static boolean isInService(KnownPort port) {
    if (port.isEndPort()) {
      return port.lid != 0;
    }
    return port.peer != null && (!port.peer.isEndPort() || port.peer.lid != 0);
  }

  /** Whether a request succeeded. If not, that is a failure of this pass. */
  boolean check(SmpReply reply, Object subject, String what) {
    if (!reply.ok()) {
      failures.add(subject + " " + reply.failure(what) + ".");
    }
    return reply.ok();
  }
}
