package io.verbena.sm.port;

import io.verbena.packet.mad.Mad;
import io.verbena.packet.mad.SmpFields;
import java.io.IOException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The port that a subnet manager runs on: its QP0, and the SA's class on its QP1. While it is open,
 * the port's CapabilityMask has IsSM.
 *
 * <p>Any thread may send, and one receives. The port owns the top 32 bits of a request's
 * TransactionID, so match responses by the low 32.
 */
public interface MadPort extends AutoCloseable {
  /** The requests that a port receives in the two classes of SMPs. */
  List<Integer> SMP_METHODS = List.of(Mad.METHOD_GET, Mad.METHOD_SET, SmpFields.METHOD_TRAP);

  /** The requests in the SA's class: Get, Set, GetTable, GetTraceTable, GetMulti and Delete. */
  List<Integer> SA_METHODS = List.of(Mad.METHOD_GET, Mad.METHOD_SET, 0x12, 0x13, 0x14, 0x15);

  /** The port's GUID. */
  long guid();

  /**
   * Sends a message once: retries are the caller's. It is one MAD, perhaps without its trailing
   * zeros, or else an SA header with RMPP's Active flag and any amount of data, which the port
   * segments.
   *
   * @param timeoutMillis how long a response is awaited, or 0 if none is due
   */
  void send(byte[] message, MadPeer to, int timeoutMillis) throws IOException;

  /** The next message, or null if none came in time. */
  @Nullable Received receive(int timeoutMillis) throws IOException;

  @Override
  void close();

  /**
   * A message of at least 256 bytes, which the receiver may keep.
   *
   * @param unanswered this is a request of ours that got no response, and only its first 24 bytes
   *     are sure to be there. A port need not report these, so a sender also keeps its own
   *     deadline.
   */
  @SuppressWarnings("ArrayRecordComponent")
  record Received(byte[] message, MadPeer from, boolean unanswered) {}
}
