package io.verbena.verbs;

import java.io.IOException;
import java.io.InterruptedIOException;
import java.net.ConnectException;
import java.net.SocketException;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/** A port on which connection requests arrive. Closing it rejects those that still wait. */
public interface Listener extends AutoCloseable {
  int port();

  /** Waits for the next connection, and accepts it with default options. */
  default Connection accept() throws IOException {
    return accept(new ConnectOptions());
  }

  /**
   * Waits for the next connection. A peer that gives up at once is passed over. One that is slow to
   * confirm must not hold up the rest, so its connection is returned after 50 ms all the same: the
   * first operation then waits, and throws {@link ConnectException} if the peer has vanished.
   *
   * @throws InterruptedIOException if the thread is interrupted
   * @throws SocketException if the listener is closed
   */
  Connection accept(ConnectOptions options) throws IOException;

  /**
   * As {@link #accept(ConnectOptions)}, by {@link Device#callAsync}. The listener outlives a
   * cancellation.
   */
  CompletableFuture<Connection> acceptAsync(ConnectOptions options);

  /** Waits up to {@code timeout} for a request, to look at before accepting or rejecting it. */
  Optional<ConnectRequest> nextRequest(Duration timeout) throws IOException;

  @Override
  void close();
}
