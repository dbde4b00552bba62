package io.verbena.verbs;

import java.nio.ByteBuffer;

/**
 * Sees what a device does. It is called on the packet path, with the device locked, and by several
 * threads if there are several event loops. So it has to be quick, and may neither throw nor call
 * the device. What it is given is reused after the call, and must not be changed.
 */
public interface Tap {
  /** RoCEv2 packets that were sent, or that have arrived and are not yet checked. */
  default void packets(Train train) {}

  /** A native InfiniBand packet, LRH to VCRC. */
  default void frame(ByteBuffer buffer, int offset, int length) {}

  /** A packet that arrived was dropped. Its numbers are 0 if it was too short to have them. */
  default void dropped(Counter reason, int queuePair, int psn) {}

  /**
   * A queue pair has changed its state.
   *
   * @param detail its peer on reaching RTR, the cause on reaching ERROR or SQE, and else empty
   */
  default void stateChanged(int queuePair, QueuePairState from, QueuePairState to, String detail) {}

  /** A completion is about to be queued. */
  default void completed(WorkCompletion completion) {}

  /**
   * The device of {@code verbena run --model connectx} has read a WQE, or written a CQE.
   *
   * @param queue {@code SQ}, {@code RQ}, {@code SRQ} or {@code CQ}
   * @param queuePair 0 for a shared queue's WQE
   * @param index the entry's counter in its queue
   * @param fields the entry, decoded, without its inline data
   */
  default void queueEntry(String queue, int queuePair, int index, String fields) {}
}
