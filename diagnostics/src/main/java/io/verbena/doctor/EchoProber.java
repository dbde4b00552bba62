package io.verbena.doctor;

import io.verbena.packet.crc.UdpIcrc;
import io.verbena.packet.header.Bth;
import io.verbena.packet.header.Opcode;
import io.verbena.packet.header.Operation;
import io.verbena.packet.header.Packet;
import io.verbena.packet.header.TransportService;
import io.verbena.packet.mad.EchoMad;
import io.verbena.packet.mad.Mad;
import io.verbena.verbs.Gid;
import java.io.Closeable;
import java.io.IOException;
import java.net.BindException;
import java.net.DatagramPacket;
import java.net.DatagramSocket;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketTimeoutException;
import java.nio.ByteBuffer;
import java.security.SecureRandom;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import jdk.net.ExtendedSocketOptions;
import org.jspecify.annotations.Nullable;

/**
 * Sends probes to a peer's QP1 from a plain socket. A device would not do: it drops an answer whose
 * ICRC a NAT has broken.
 */
final class EchoProber implements Closeable {
  private static final Opcode SEND = Opcode.of(TransportService.UD, Operation.SEND_ONLY);

  /** An answer, and the time that it took. */
  record Answer(Mad mad, Duration roundTrip) {}

  private final InetSocketAddress peer;
  private final DatagramSocket socket;
  private final UdpIcrc icrc = new UdpIcrc();

  /** When each unanswered probe left, by its transaction ID. */
  private final Map<Long, Long> waiting = new HashMap<>();

  private long nextId = new SecureRandom().nextLong();

  EchoProber(InetSocketAddress peer) throws IOException {
    this.peer = peer;
    socket = bind(peer);
    if (socket.supportedOptions().contains(ExtendedSocketOptions.IP_DONTFRAGMENT)) {
      socket.setOption(ExtendedSocketOptions.IP_DONTFRAGMENT, true);
    }
    Gid from = Gid.of(socket.getLocalAddress());
    Gid to = Gid.of(peer.getAddress());
    icrc.path(from.high(), from.low(), socket.getLocalPort(), to.high(), to.low(), peer.getPort());
  }

  /** Takes the port that a device would, so as to meet the same firewall rules. */
  private static DatagramSocket bind(InetSocketAddress peer) throws IOException {
    InetAddress source;
    try (DatagramSocket route = new DatagramSocket()) {
      route.connect(peer);
      source = route.getLocalAddress();
    }
    boolean local = source.isLoopbackAddress() || source.equals(peer.getAddress());
    try {
      return new DatagramSocket(local ? 0 : peer.getPort(), source);
    } catch (BindException _) {
      return new DatagramSocket(0, source);
    }
  }

  InetSocketAddress source() {
    return new InetSocketAddress(socket.getLocalAddress(), socket.getLocalPort());
  }

  /** The bytes of the IP packet that carries a probe. */
  int ipLength(int payload) {
    return (peer.getAddress() instanceof Inet4Address ? 28 : 48) + Packet.length(SEND, payload);
  }

  /**
   * Sends one probe and waits for its answer. Null if none comes in time.
   *
   * @param payload at least a MAD's length
   * @throws SocketException if this host refuses to send it
   */
  @Nullable Answer probe(int payload, int modifier, Duration timeout) throws IOException {
    long id = nextId++;
    DatagramPacket probe = build(id, payload, modifier);
    long start = System.nanoTime();
    socket.send(probe);
    waiting.put(id, start);
    Answer answer;
    do {
      answer = receiveUntil(start + timeout.toNanos());
    } while (answer != null && waiting.containsKey(id));
    return answer;
  }

  /** Waits for the answer to any probe that has none yet. */
  @Nullable Answer receive(Duration timeout) throws IOException {
    return receiveUntil(System.nanoTime() + timeout.toNanos());
  }

  int unanswered() {
    return waiting.size();
  }

  /** Makes the answers to all earlier probes count for nothing. */
  void forget() {
    waiting.clear();
  }

  /** Only a connected socket hears of ICMP errors, and it throws them. */
  void askForIcmp(Duration timeout) throws IOException {
    socket.connect(peer);
    var _ = probe(Mad.LENGTH, EchoMad.ANY_ICRC, timeout);
  }

  private DatagramPacket build(long id, int payload, int modifier) {
    byte[] bytes = new byte[Packet.length(SEND, payload)];
    ByteBuffer buffer = ByteBuffer.wrap(bytes);
    Packet packet =
        new Packet().start(buffer, 0, SEND, payload, 0, Bth.DEFAULT_PKEY, Mad.GSI_QP, 0);
    packet.deth().set(Mad.GSI_QKEY, Mad.GSI_QP);
    packet.deth().askForReplyAtSourcePort();
    EchoMad.request()
        .set(Mad.TRANSACTION_ID, id)
        .set(Mad.ATTRIBUTE_MODIFIER, modifier)
        .set(EchoMad.DESTINATION, Gid.of(peer.getAddress()).toBytes())
        .set(EchoMad.DESTINATION_PORT, peer.getPort())
        .write(buffer, packet.payloadOffset());
    icrc.seal(buffer, 0, bytes.length, 0);
    return new DatagramPacket(bytes, bytes.length, peer);
  }

  private @Nullable Answer receiveUntil(long deadline) throws IOException {
    byte[] bytes = new byte[Packet.MAX_LENGTH];
    Packet packet = new Packet();
    for (long now = System.nanoTime(); now - deadline < 0; now = System.nanoTime()) {
      DatagramPacket datagram = new DatagramPacket(bytes, bytes.length);
      socket.setSoTimeout((int) Math.ceilDiv(deadline - now, 1_000_000));
      try {
        socket.receive(datagram);
      } catch (SocketTimeoutException _) {
        return null;
      }
      long arrival = System.nanoTime();
      boolean sound = packet.parse(ByteBuffer.wrap(bytes), 0, datagram.getLength()) == null;
      Mad mad = sound ? EchoMad.madOf(packet) : null;
      Long sent =
          mad != null && mad.isResponse() ? waiting.remove(mad.getLong(Mad.TRANSACTION_ID)) : null;
      if (mad != null && sent != null) {
        return new Answer(mad, Duration.ofNanos(arrival - sent));
      }
    }
    return null;
  }

  @Override
  public void close() {
    socket.close();
  }
}
