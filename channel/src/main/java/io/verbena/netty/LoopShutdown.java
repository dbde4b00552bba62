package io.verbena.netty;

import io.netty.channel.EventLoop;
import io.netty.util.concurrent.Future;
import io.netty.util.concurrent.GenericFutureListener;
import io.netty.util.concurrent.SingleThreadEventExecutor;

/**
 * Tells of an event loop's shutdown. A loop closes only the channels that its I/O handler knows.
 */
final class LoopShutdown {
  private LoopShutdown() {}

  /**
   * Runs an action in the loop when that shuts down. For a loop with no shutdown hooks, it runs
   * when the loop has ended. Called in the loop. Returns what withdraws the action.
   */
  static Runnable watch(EventLoop loop, Runnable action) {
    if (loop instanceof SingleThreadEventExecutor executor) {
      executor.addShutdownHook(action);
      return () -> executor.removeShutdownHook(action);
    }
    GenericFutureListener<Future<Object>> listener = _ -> action.run();
    var _ = loop.terminationFuture().addListener(listener);
    return () -> {
      var _ = loop.terminationFuture().removeListener(listener);
    };
  }
}
