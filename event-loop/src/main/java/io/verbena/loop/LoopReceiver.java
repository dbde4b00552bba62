package io.verbena.loop;

import io.verbena.engine.Engine;
import io.verbena.verbs.Gid;
import java.io.IOException;

/** Where an event loop's packets come from. Used inside its engine, unless a method says not. */
public interface LoopReceiver {
  /**
   * Hands on what has arrived, up to a bound. Returns whether anything had.
   *
   * @param thorough whether to look everywhere, and not only where traffic was last
   */
  boolean receive(Engine engine, boolean thorough);

  /**
   * Whether a program outside this process should have the core now. For the loop's thread,
   * anywhere.
   */
  default boolean sourceNeedsCore(boolean idle) {
    return false;
  }

  /** The loop has got its thread. Called inside the device's first engine, or as that starts. */
  default void activate(EventLoop loop) {}

  /**
   * Hands on what has arrived for this loop, ahead of a management packet that came to the first.
   */
  default void catchUp(Engine engine) {}

  /** Changes what Netty watches, which only the loop's thread may do. */
  default void updateRegistrations(NettyLoop loop) {}

  /** Makes sure that the next packet wakes the loop. Called on the loop's thread. */
  default void arm() {}

  /** Whether the loop has something to do that nothing else will wake it for. From anywhere. */
  boolean hasPendingWork();

  /**
   * Sleeps until a packet comes where traffic was last, or briefly. Returns whether it can. For one
   * thread at a time, outside the engine.
   */
  default boolean awaitPacket(long nanos) {
    return false;
  }

  /** Starts receiving a multicast group on the interface of a GID. */
  default void join(Gid group, int gidIndex) throws IOException {
    throw new UnsupportedOperationException("only a device's first loop has sockets");
  }

  default void leave(Gid group, int gidIndex) {}

  /** Leaves Netty's loop. Called on its thread, when the engine has stopped. */
  default void release(NettyLoop loop) {}

  /** Closes the sockets, after every other call. */
  default void close() {}
}
