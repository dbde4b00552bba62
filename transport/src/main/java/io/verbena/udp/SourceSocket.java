package io.verbena.udp;

import io.verbena.socket.UdpSocket;

/** A socket that sends to one peer from one UDP port. */
final class SourceSocket {
  final PeerQueue peer;

  /** Whether it has sent since the last search for idle sockets. */
  boolean used = true;

  /** Whether the host may still hold some of its packets. */
  boolean queueing;

  boolean closed;
  private final UdpSocket socket;
  private final int port;

  SourceSocket(PeerQueue peer, UdpSocket socket, int port) {
    this.peer = peer;
    this.socket = socket;
    this.port = port;
  }

  UdpSocket socket() {
    return socket;
  }

  int port() {
    return port;
  }
}
