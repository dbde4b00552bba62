package io.verbena.qp;

import io.verbena.engine.PacketTarget;
import io.verbena.verbs.CongestionStatus;
import java.util.OptionalInt;
import org.jspecify.annotations.Nullable;

/** The protocol of a queue pair, from RTR until ERROR or RESET. */
public interface QpTransport extends PacketTarget {
  /** The queue pair has reached RTS for the first time. */
  void startSending();

  /** Attributes have changed in SQD, while nothing was outstanding. */
  default void reconfigure() {}

  /** The peer has said what it has, or has been given up on. */
  default void agreed(AgreedExtensions agreement) {}

  /** A CNP has come. Returns whether it is heeded. */
  default boolean notified() {
    return false;
  }

  /** Null if the transport has no congestion control. */
  default @Nullable CongestionStatus congestion() {
    return null;
  }

  /** A request was posted, or something that held the send queue back has changed. */
  void sendPosted();

  default void receivePosted() {}

  /** Whether a send request has started and not yet completed. */
  boolean isSending();

  /** Empty if nothing can be sent yet. */
  OptionalInt nextSendPsn();

  /** Empty if requests are not taken in sequence. */
  default OptionalInt expectedPsn() {
    return OptionalInt.empty();
  }

  default long retransmittedPackets() {
    return 0;
  }

  /** The queue pair has left for ERROR or RESET. Its queues must not be touched again. */
  void stop();
}
