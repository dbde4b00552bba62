package io.verbena.udp;

import io.verbena.device.SoftDevice;
import io.verbena.linux.EpollSet;
import io.verbena.linux.ErrnoException;
import io.verbena.linux.Libc;
import java.time.Duration;

/**
 * Watches descriptors that seldom have anything. The conductor waits for them, so that the data
 * loop makes no system call on their account, and their handlers run inside the engine.
 */
final class ConductorPoller {
  static final long RETRY_NANOS = 100_000_000;

  final EpollSet watcher = new EpollSet();
  private final int wakeUp;
  private volatile boolean closed;

  ConductorPoller() {
    try {
      wakeUp = Libc.require("eventfd", 0, Libc.O_CLOEXEC);
    } catch (ErrnoException e) {
      Libc.close(watcher.descriptor());
      throw e;
    }
    watcher.watch(wakeUp, EpollSet.READABLE, _ -> {});
  }

  void start(SoftDevice device) {
    try {
      device.conductor().offload(this::await, _ -> dispatch(device));
    } catch (OutOfMemoryError _) {
      startLater(device);
    }
  }

  /** A lack of threads or descriptors may pass, and must not fail the device. */
  private void startLater(SoftDevice device) {
    device.timers().create(() -> dispatch(device)).startIn(RETRY_NANOS);
  }

  private void dispatch(SoftDevice device) {
    try {
      if (!closed) {
        watcher.dispatch();
        start(device);
      }
    } catch (ErrnoException _) {
      startLater(device);
    }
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
