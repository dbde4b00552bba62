package io.verbena.reuseport;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.verbena.linux.Libc;
import io.verbena.socket.MmsghdrArray;
import io.verbena.socket.UdpSocket;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/**
 * One of this member's UDP sockets. The kernel keeps a port's sockets in a list that changes when
 * one closes, and tells nobody its place. So the socket sends a probe to each place, and sees which
 * comes back.
 */
final class SharedSocket {
  static final int PROBE_BYTES = 16;
  private static final int SO_ATTACH_REUSEPORT_CBPF = 51;
  private static final int INSTRUCTION_BYTES = 8;

  final BoundAddress address;
  final int gidIndex;
  final int loop;
  private final UdpSocket socket;
  private final int udpPort;
  private long round;
  private boolean probing;

  SharedSocket(BoundAddress address, int gidIndex, int loop, UdpSocket socket, int udpPort) {
    this.loop = loop;
    this.address = address;
    this.gidIndex = gidIndex;
    this.socket = socket;
    this.udpPort = udpPort;
  }

  /** The program serves all the sockets of the address. A kernel that refuses it picks by hash. */
  void attach(byte[] program) {
    try (Arena arena = Arena.ofConfined()) {
      long code = arena.allocateFrom(JAVA_BYTE, program).address();
      MemorySegment header =
          arena.allocateFrom(JAVA_LONG, program.length / INSTRUCTION_BYTES, code);
      socket.setOption(Libc.SOL_SOCKET, SO_ATTACH_REUSEPORT_CBPF, header.toArray(JAVA_BYTE));
    }
  }

  /** Probes the first so many places. {@code secret} tells these probes from any others. */
  void probe(int places, long secret) {
    round = secret;
    probing = true;
    MmsghdrArray message = new MmsghdrArray(1);
    message.setName(0, address.gid(), udpPort, address.scope());
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment probe = arena.allocate(PROBE_BYTES);
      message.setBuffer(0, probe.address(), PROBE_BYTES);
      for (int place = 0; place < places; place++) {
        probe.asByteBuffer().putInt(SteeringProgram.PROBE).putInt(place).putLong(secret);
        socket.send(message, 0, 1);
      }
    }
  }

  /** Whether a probe is the first to come back. One for a place past the end goes to any socket. */
  boolean isAnsweredBy(long secret) {
    boolean first = probing && secret == round;
    probing &= !first;
    return first;
  }

  boolean isProbing() {
    return probing;
  }

  void stopProbing() {
    probing = false;
  }
}
