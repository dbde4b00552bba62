package io.verbena.nic.backend;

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
record CardListener(CardListenBacklog backlog) implements Listener {
  /** How long a peer that may have vanished holds up those behind it. */
  private static final long PATIENCE_NANOS = TimeUnit.MILLISECONDS.toNanos(50);

  private record Pending(CardListenBacklog.Request request, long patienceNanos)
      implements ConnectRequest {
    @Override
    public InetSocketAddress remoteAddress() {
      return request.remote;
    }

    @Override
    public byte[] privateData() {
      return request.event.privateData(CardEndpoint.REQUEST_BYTES);
    }

    @Override
    public Connection accept(ConnectOptions options) throws IOException {
      return request.id.device.connection(queuePair -> accept(queuePair, options));
    }

    @Override
    public CardEndpoint accept(QueuePair queuePair, ConnectOptions options) throws IOException {
      CardEndpoint endpoint = CardEndpoint.accept(request, queuePair, options);
      endpoint.awaitConfirmed(patienceNanos);
      return endpoint;
    }

    @Override
    public void reject(byte[] privateData) {
      request.reject(privateData, RdmaCmId.REJECT_BYTES);
    }
  }

  @Override
  public int port() {
    return backlog.port;
  }

  @Override
  public Connection accept(ConnectOptions options) throws IOException {
    while (true) {
      CardListenBacklog.Request request = backlog.next(ThreadScheduler.FOR_EVER).orElseThrow();
      try {
        return new Pending(request, PATIENCE_NANOS).accept(options);
      } catch (ConnectException _) {
        // That peer's trouble is not the listener's.
      } catch (VerbsException e) {
        request.id.reject(); // Nobody else can answer it now.

        backlog.checkOpen();
        throw e;
      }
    }
  }

  @Override
  public CompletableFuture<Connection> acceptAsync(ConnectOptions options) {
    return backlog.listener.device.callAsync(() -> accept(options));
  }

  @Override
  public Optional<ConnectRequest> nextRequest(Duration timeout) throws IOException {
    return backlog
        .next(ThreadScheduler.nanos(timeout))
        .map(request -> new Pending(request, ThreadScheduler.FOR_EVER));
  }

  @Override
  public void close() {
    backlog.close();
  }
}
