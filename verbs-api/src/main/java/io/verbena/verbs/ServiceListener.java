package io.verbena.verbs;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.Optional;

/**
 * A port on which peers look up a UD queue pair by IP address and port (SIDR), as librdmacm does in
 * its UDP port space. Closing it rejects the look-ups that still wait.
 */
public interface ServiceListener extends AutoCloseable {
  /** A peer's look-up. Answer it once, within a minute. */
  interface Request {
    InetSocketAddress remoteAddress();

    /** The peer's 180 bytes, padded with zeros. */
    byte[] privateData();

    /** Names a UD queue pair that has its Q_Key, with up to 136 bytes for the peer. */
    void accept(QueuePair queuePair, byte[] privateData);

    /** Refuses, with up to 136 bytes for the peer. */
    void reject(byte[] privateData);
  }

  int port();

  Optional<Request> nextRequest(Duration timeout) throws IOException;

  @Override
  void close();
}
