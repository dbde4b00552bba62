package io.verbena.verbs;

import java.net.InetSocketAddress;
import java.time.Duration;

/**
 * One end of a connection that the connection manager made. When either end disconnects, the queue
 * pairs of both go to ERROR and their work is flushed.
 */
public interface Endpoint extends AutoCloseable {
  InetSocketAddress localAddress();

  InetSocketAddress remoteAddress();

  /**
   * What the peer sent when it connected (56 bytes) or accepted (196). The wire does not say how
   * many it meant: the rest are zeros.
   */
  byte[] privateData();

  Mtu pathMtu();

  /** False once either end has disconnected, or the queue pair has failed. */
  boolean isOpen();

  /** Waits until {@link #isOpen()} is false. Returns false on timeout. */
  boolean awaitDisconnect(Duration timeout) throws InterruptedException;

  /** Disconnects. The peer is told in the background. */
  @Override
  void close();
}
