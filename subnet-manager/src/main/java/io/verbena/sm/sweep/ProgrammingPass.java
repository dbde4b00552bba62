package io.verbena.sm.sweep;

import io.verbena.packet.mad.SmpFields;
import io.verbena.sm.smp.SmpExchange;
import io.verbena.sm.smp.SmpReply;
import java.util.List;
import java.util.function.Consumer;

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

  /** Whether a request succeeded. If not, that is a failure of this pass. */
  boolean check(SmpReply reply, KnownPort port, String what) {
    if (!reply.ok()) {
      failures.add(port + " " + reply.failure(what) + ".");
    }
    return reply.ok();
  }

  /** Sets a block of a port's table, and runs {@code undo} if the port does not take it. */
  void set(KnownPort port, int attribute, int modifier, byte[] data, Runnable undo) {
    Consumer<SmpReply> then =
        reply -> {
          if (!check(reply, port, tableName(attribute))) {
            undo.run();
          }
        };
    smps.set(port.agent, attribute, modifier, data, then);
  }

  private static String tableName(int attribute) {
    return switch (attribute) {
      case SmpFields.PKEY_TABLE -> "its P_Key table";
      case SmpFields.GUID_INFO -> "its alias GUIDs";
      default -> "its QoS tables";
    };
  }
}
