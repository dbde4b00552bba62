package io.verbena.device;

import io.verbena.cm.CmId;
import io.verbena.verbs.ConnectOptions;
import io.verbena.verbs.ConnectRequest;
import io.verbena.verbs.Connection;
import io.verbena.verbs.Listener;
import io.verbena.verbs.QueuePair;
import io.verbena.verbs.VerbsException;
import io.verbena.wait.ThreadScheduler;
import java.io.IOException;
import java.net.ConnectException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/** A listener, and the requests that it hands out. */
record SoftListener(BlockingCmListener<CmId> bound) implements Listener {
  /** How long a peer that may have vanished holds up those behind it. */
  private static final long PATIENCE_NANOS = TimeUnit.MILLISECONDS.toNanos(50);

  private record Request(SoftDevice device, CmId id, long patienceNanos) implements ConnectRequest {
    @Override
    public InetSocketAddress remoteAddress() {
      return id.addresses().remoteAddress();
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
          patienceNanos,
          (qp, changed) -> {
            id.accept(qp, options, changed);
            return id;
          });
    }

    @Override
    public void reject(byte[] privateData) {
      device.runLocked(() -> id.reject(privateData));
    }
  }

  @Override
  public int port() {
    return bound.listener().port();
  }

  @Override
  public Connection accept(ConnectOptions options) throws IOException {
    while (true) {
      CmId id = bound.next(ThreadScheduler.FOR_EVER).orElseThrow();
      try {
        return new Request(bound.device(), id, PATIENCE_NANOS).accept(options);
      } catch (ConnectException _) {
        // That peer's trouble is not the listener's.
      } catch (VerbsException e) {
        bound.device().runLocked(id::disconnect); // Nobody else can answer it now.
        bound.checkOpen();
        throw e;
      }
    }
  }

  @Override
  public CompletableFuture<Connection> acceptAsync(ConnectOptions options) {
    return bound.device().callAsync(() -> accept(options));
  }

  @Override
  public Optional<ConnectRequest> nextRequest(Duration timeout) throws IOException {
    return bound
        .next(ThreadScheduler.nanos(timeout))
        .map(id -> new Request(bound.device(), id, ThreadScheduler.FOR_EVER));
  }

  @Override
  public void close() {
    bound.close();
  }
}
