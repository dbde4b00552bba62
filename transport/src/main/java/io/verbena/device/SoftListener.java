package io.verbena.device;

import io.verbena.cm.CmId;
import io.verbena.cm.CmListener;
import io.verbena.verbs.ConnectOptions;
import io.verbena.verbs.ConnectRequest;
import io.verbena.verbs.Connection;
import io.verbena.verbs.Listener;
import io.verbena.verbs.QueuePair;
import io.verbena.verbs.VerbsException;
import io.verbena.wait.Scheduler;
import io.verbena.wait.Signal;
import java.io.IOException;
import java.net.BindException;
import java.net.ConnectException;
import java.net.InetSocketAddress;
import java.net.SocketException;
import java.time.Duration;
import java.util.Optional;

/** A listener, and the requests that it hands out. */
final class SoftListener implements Listener {
  private record Request(SoftDevice device, CmId id) implements ConnectRequest {
    @Override
    public InetSocketAddress remoteAddress() {
      return id.remoteAddress();
    }

    @Override
    public byte[] privateData() {
      return id.peerPrivateData();
    }

    @Override
    public Connection accept(ConnectOptions options) throws IOException {
      return device.connection(queuePair -> accept(queuePair, options));
    }

    @Override
    public SoftEndpoint accept(QueuePair queuePair, ConnectOptions options) throws IOException {
      return SoftEndpoint.establish(
          device,
          queuePair,
          (qp, changed) -> {
            id.accept(qp, options, changed);
            return id;
          });
    }

    @Override
    public void reject(byte[] privateData) {
      device.always(() -> id.reject(privateData));
    }
  }

  private final SoftDevice device;
  private final CmListener listener;
  private final Signal signal;

  private SoftListener(SoftDevice device, CmListener listener, Signal signal) {
    this.device = device;
    this.listener = listener;
    this.signal = signal;
  }

  static Listener open(SoftDevice device, int port) throws BindException {
    Signal signal = new Signal();
    return device
        .call(() -> Optional.ofNullable(device.connections.listen(port, signal::raise)))
        .map(listener -> new SoftListener(device, listener, signal))
        .orElseThrow(
            () ->
                new BindException(
                    "This device already listens on port %d. Close that listener, or use another port."
                        .formatted(port)));
  }

  @Override
  public int port() {
    return listener.port();
  }

  @Override
  public Connection accept(ConnectOptions options) throws IOException {
    while (true) {
      Request request = next(Scheduler.FOR_EVER).orElseThrow();
      try {
        return request.accept(options);
      } catch (ConnectException _) {
        // That peer's trouble is not the listener's.
      } catch (VerbsException e) {
        device.always(request.id::disconnect); // Nobody else can answer it now.
        checkOpen();
        throw e;
      }
    }
  }

  @Override
  public Optional<ConnectRequest> nextRequest(Duration timeout) throws IOException {
    return next(Scheduler.nanos(timeout)).map(ConnectRequest.class::cast);
  }

  private Optional<Request> next(long nanos) throws IOException {
    Driver driver = device.driver;
    long start = driver.now();
    try {
      while (driver.await(signal, listener::isReady, nanos - (driver.now() - start))) {
        checkOpen();
        driver.enter();
        CmId id = listener.take();
        driver.exit();
        if (id != null) {
          return Optional.of(new Request(device, id));
        }
      }
      return Optional.empty();
    } catch (InterruptedException e) {
      throw Scheduler.interrupted("listening on port " + port());
    }
  }

  private void checkOpen() throws SocketException {
    if (listener.isClosed()) {
      throw new SocketException("The listener on port " + port() + " is closed.");
    }
  }

  @Override
  public void close() {
    device.always(() -> device.connections.close(listener));
  }
}
