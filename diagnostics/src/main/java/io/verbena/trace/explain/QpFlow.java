package io.verbena.trace.explain;

import io.verbena.packet.header.TransportService;
import io.verbena.trace.HumanFormat;
import io.verbena.trace.PacketAddresses;
import java.util.EnumMap;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The packets from one host to one queue pair: its peer's requests, and the responses to its own. A
 * connection is two flows, and no packet names both.
 */
final class QpFlow {
  /** Stands for the queue pair in the flow of all that is not for a known one. */
  static final int NO_QUEUE_PAIR = -1;

  record Key(PacketAddresses ends, int queuePair) {}

  final Key key;
  final long serial;
  final PsnTracker requests = new PsnTracker(this);
  final Map<FindingCause, TraceFinding> findings = new EnumMap<>(FindingCause.class);

  @Nullable QpFlow reverse;
  @Nullable TransportService service;

  /** The REQ or SIDR_REQ that the flow's destination sent, if any. */
  CmHandshakeTracker.@Nullable Handshake handshake;

  /** The sender's path MTU; 0 until a FIRST or MIDDLE packet, or the CM, tells. */
  int mtu;

  @Nullable TracedResponse lastResponse;

  /** Whether no request is known that the last response answers. */
  boolean stray;

  long packets;

  /** Of a flow with {@link #NO_QUEUE_PAIR}: whether any packet between its hosts was sound. */
  boolean carriesSoundPackets;

  QpFlow(Key key, long serial) {
    this.key = key;
    this.serial = serial;
  }

  String sender() {
    return key.ends.source();
  }

  String receiver() {
    return key.ends.destination();
  }

  /** Counts a finding. Only the first of its cause is put into words. */
  void add(FindingCause cause, long frame, Supplier<String> text) {
    TraceFinding old = findings.get(cause);
    findings.put(
        cause,
        old == null ? new TraceFinding(cause, cause.severity, frame, 1, text.get()) : old.again());
  }

  void addCopy(long frame) {
    add(
        FindingCause.DUPLICATES,
        frame,
        () ->
            "Packets of %s appear more than once, as in a capture of several interfaces, of a mirror port or of both ends. The copies do not count as sent again."
                .formatted(sender()));
  }

  boolean hasCopies() {
    return findings.containsKey(FindingCause.DUPLICATES);
  }

  void addLoss(long frame, Supplier<String> what) {
    String advice =
        " Look for drops in switches and socket buffers: `verbena doctor HOST` measures them.";
    add(FindingCause.LOSS, frame, () -> what.get() + advice);
  }

  /** The ends of the connection, from this flow's sender. */
  String name() {
    if (key.queuePair == NO_QUEUE_PAIR) {
      return sender() + " -> " + receiver();
    }
    String to =
        receiver() + (key.queuePair < 0 ? "" : " QP " + HumanFormat.queuePair(key.queuePair));
    String from =
        reverse == null
            ? sender()
            : sender() + " QP " + HumanFormat.queuePair(reverse.key.queuePair);
    TransportService kind = service == null && reverse != null ? reverse.service : service;
    String prefix = kind == null ? "" : kind + " ";
    if (handshake != null) {
      return prefix + to + " <-> " + from + ", " + handshake.service;
    }
    return prefix + from + (reverse == null ? " -> " : " <-> ") + to;
  }
}
