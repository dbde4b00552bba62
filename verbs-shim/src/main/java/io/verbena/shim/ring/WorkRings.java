package io.verbena.shim.ring;

import io.verbena.linux.StructValue;
import io.verbena.verbs.QueuePairType;
import org.jspecify.annotations.Nullable;

/** The two rings of a queue pair. */
public interface WorkRings {
  /** What a program has asked for. A queue pair that is {@code shared} has no receive ring. */
  record Shape(
      QueuePairType type,
      int sendDepth,
      int sendEntries,
      int inlineBytes,
      boolean shared,
      int receiveDepth,
      int receiveEntries) {}

  SendRing sends();

  @Nullable ReceiveRing receives();

  StructValue response();

  /** Gives the rings their queue pair, and what fetches its requests. */
  default void attach(int number, Runnable doorbell) {}

  /** The queue pair has moved to RESET. */
  void reset();

  void close();
}
