package io.verbena.udp;

import io.verbena.engine.Conductor;
import io.verbena.linux.EpollSet;
import io.verbena.linux.Libc;
import java.time.Duration;

/**
 * Watches descriptors that seldom have anything. The conductor waits for them, so that the data
 * loop makes no system call on their account, and their handlers run inside the engine.
 */
final class ConductorPoller {
  final EpollSet watcher = new EpollSet();
  private final int wakeUp = Libc.require("eventfd", 0, Libc.O_CLOEXEC);
  private volatile boolean closed;

  ConductorPoller() {
    watcher.watch(wakeUp, EpollSet.READABLE, _ -> {});
  }

  void start(Conductor conductor) {
    conductor.offload(
        this::await,
        _ -> {
          if (!closed) {
            watcher.dispatch();
            start(conductor);
          }
        });
  }

  private synchronized boolean await() {
    if (!closed) {
      watcher.await(Duration.ofDays(1));
    }
    return closed;
  }

  /** Called when the engine has stopped. */
  void close() {
    closed = true;
    Libc.call("eventfd_write", wakeUp, 1);
    synchronized (this) {
      Libc.close(wakeUp);
      Libc.close(watcher.descriptor());
    }
  }
}
