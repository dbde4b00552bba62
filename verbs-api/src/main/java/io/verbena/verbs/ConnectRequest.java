package io.verbena.verbs;

import java.io.IOException;
import java.net.ConnectException;
import java.net.InetSocketAddress;

/** A peer's wish to connect. Answer it once, within a minute; after that it is rejected. */
public interface ConnectRequest {
  InetSocketAddress remoteAddress();

  /** The peer's 56 bytes. The wire does not say how many it meant: the rest are zeros. */
  byte[] privateData();

  /**
   * Accepts, and waits until the peer confirms.
   *
   * @throws ConnectException if the peer gave up or does not answer
   */
  Connection accept(ConnectOptions options) throws IOException;

  /**
   * Accepts on a queue pair of the caller's own, in RESET or INIT, and takes it to RTS.
   *
   * @throws ConnectException if the peer gave up or does not answer
   */
  Endpoint accept(QueuePair queuePair, ConnectOptions options) throws IOException;

  /** Refuses, with up to 148 bytes for the peer. */
  void reject(byte[] privateData);
}
