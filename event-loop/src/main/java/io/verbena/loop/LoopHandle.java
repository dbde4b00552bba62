package io.verbena.loop;

import io.netty.channel.ManualIoEventLoop;

/** How a Linux socket wakes Netty's loop. */
public interface LoopHandle {
  void register(ManualIoEventLoop loop);

  /** Makes sure that the next datagram wakes the loop. */
  default void arm() {}

  /** Whether the kernel still has a request for the socket, which only running the loop ends. */
  default boolean isHeldByKernel() {
    return false;
  }

  void release();

  /** The socket is closing, and the kernel has nothing of it in hand. */
  default void forget() {}
}
