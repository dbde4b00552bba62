package io.verbena.fabric.cable;

import io.verbena.link.PacketBuffer;
import io.verbena.verbs.Gid;

/** Where a process's cables put the datagrams that they send. */
public interface DatagramSink {
  /** Makes room for a datagram, which may send earlier ones. Returns where to write it. */
  int add(Gid address, int udpPort, int length);

  PacketBuffer buffer();

  /** What the kernel lets queue on the socket. */
  int receiveBufferBytes();
}
