package io.verbena.loop;

import io.netty.channel.ManualIoEventLoop;

/** How a Linux socket wakes Netty's loop. */
public interface LoopHandle {
  void register(ManualIoEventLoop loop);

  /** Makes sure that the next datagram wakes the loop. */
  default void arm() {}

  /** Whether the kernel has been asked to receive a datagram for us, and has not yet. */
  default boolean isReceiving() {
    return false;
  }

  /** The length of the datagram that was so received, once; else -1. */
  default int takeReceived() {
    return -1;
  }

  void release();

  /** The socket is closing, and the kernel has nothing of it in hand. */
  default void forget() {}
}
