package io.verbena.device;

import io.verbena.cm.CmListener;
import io.verbena.cm.CmPortSpace;
import io.verbena.wait.WaitQueue;
import java.io.IOException;
import java.net.BindException;
import java.net.SocketException;
import java.util.Optional;

/**
 * Lets a program's thread wait for the requests of a {@link CmListener}.
 *
 * @param <R> the kind of request
 */
record BlockingCmListener<R>(SoftDevice device, CmListener<R> listener, WaitQueue signal) {
  static <R> BlockingCmListener<R> open(SoftDevice device, CmPortSpace<R> space, int port)
      throws BindException {
    WaitQueue signal = new WaitQueue();
    Optional<CmListener<R>> listener =
        device.call(() -> Optional.ofNullable(space.listen(port, signal::wakeAll)));
    if (listener.isEmpty()) {
      throw new BindException(
          "This device, or another program on its address, already listens on port %d. Close that listener, or use another port."
              .formatted(port));
    }
    return new BlockingCmListener<>(device, listener.get(), signal);
  }

  Optional<R> next(long nanos) throws IOException {
    try {
      return device.take(
          signal,
          listener::isReady,
          nanos,
          () -> {
            checkOpen();
            return listener.take();
          });
    } catch (InterruptedException e) {
      throw device.driver.interrupted("listening on port " + listener.port());
    }
  }

  void checkOpen() throws SocketException {
    if (listener.isClosed()) {
      throw new SocketException("The listener on port " + listener.port() + " is closed.");
    }
  }

  void close() {
    device.runLocked(listener::close);
  }
}
