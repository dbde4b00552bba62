package io.verbena.conformance;

import static io.verbena.verbs.DeviceOptions.ROCE_V2_PORT;

import io.verbena.packet.capture.PcapWriter;
import io.verbena.packet.capture.RoceFrameBuilder;
import io.verbena.packet.crc.UdpIcrc;
import io.verbena.packet.header.Bth;
import io.verbena.packet.header.Packet;
import io.verbena.packet.header.TransportService;
import io.verbena.verbs.Gid;
import java.io.IOException;
import java.net.BindException;
import java.net.DatagramPacket;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketTimeoutException;
import java.net.StandardProtocolFamily;
import java.nio.ByteBuffer;
import java.nio.channels.DatagramChannel;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import jdk.net.ExtendedSocketOptions;

/**
 * The tester's RoCEv2 socket. It is a plain one, with no engine behind it, so that the tester
 * shares no transport logic with the device that it may be testing.
 */
final class TesterSocket implements AutoCloseable {
  private final DatagramChannel channel;
  private final Gid near;
  private final Gid far;
  private final PcapWriter capture;
  private final UdpIcrc icrc = new UdpIcrc();
  private long frames;

  TesterSocket(InetAddress from, InetAddress to, PcapWriter capture) throws IOException {
    this.near = Gid.of(from);
    this.far = Gid.of(to);
    this.capture = capture;
    channel = DatagramChannel.open(StandardProtocolFamily.INET);
    try {
      // On an unconnected socket of Linux this makes the IPv4 ID 0, which the ICRC covers.
      channel.setOption(ExtendedSocketOptions.IP_DONTFRAGMENT, true);
      channel.bind(new InetSocketAddress(from, ROCE_V2_PORT));
    } catch (BindException e) {
      channel.close();
      throw new BindException(
          ("Cannot take UDP port %d of %s, where the far side answers: %s. Stop the RDMA device or"
                  + " daemon that has it, or give another --address.")
              .formatted(ROCE_V2_PORT, from.getHostAddress(), e.getMessage()));
    }
  }

  InetAddress address() {
    return near.toAddress();
  }

  /** How many packets have been captured. */
  long frames() {
    return frames;
  }

  void send(OutgoingPacket packet) throws IOException {
    icrc.path(near.high(), near.low(), ROCE_V2_PORT, far.high(), far.low(), ROCE_V2_PORT);
    ByteBuffer bytes = packet.seal(frame -> icrc.seal(frame, 0, frame.limit(), 0));
    record(near, ROCE_V2_PORT, far, bytes);
    channel.send(bytes, new InetSocketAddress(far.toAddress(), ROCE_V2_PORT));
  }

  /** The next packet for a queue pair. Those for others, such as QP1, are only captured. */
  Optional<Packet> receive(int queuePair, Duration limit) throws IOException {
    long deadline = System.nanoTime() + limit.toNanos();
    for (long left; (left = deadline - System.nanoTime()) > 0; ) {
      // Longer than any packet, so that a longer datagram does not pass for one when it is cut.
      var datagram = new DatagramPacket(new byte[Packet.MAX_LENGTH + 4], Packet.MAX_LENGTH + 4);
      channel.socket().setSoTimeout((int) Duration.ofNanos(left).toMillis() + 1);
      try {
        channel.socket().receive(datagram);
      } catch (SocketTimeoutException e) {
        break;
      }
      if (Gid.of(datagram.getAddress()).equals(far)) {
        ByteBuffer bytes = ByteBuffer.wrap(datagram.getData()).slice(0, datagram.getLength());
        record(far, datagram.getPort(), near, bytes);
        if (bytes.limit() >= Bth.LENGTH && new Bth().wrap(bytes, 0).destinationQp() == queuePair) {
          Packet packet = parse(bytes, datagram.getPort());
          if (packet.opcode().service() != TransportService.CNP) {
            return Optional.of(packet);
          }
        }
      }
    }
    return Optional.empty();
  }

  private Packet parse(ByteBuffer bytes, int sourcePort) {
    Packet packet = new Packet();
    Packet.Defect defect = packet.parse(bytes, 0, bytes.limit());
    if (defect != null) {
      throw RuleAbortedException.mismatch("a well-formed packet", defect);
    }
    icrc.path(far.high(), far.low(), sourcePort, near.high(), near.low(), ROCE_V2_PORT);
    RuleAbortedException.require(
        icrc.verify(bytes, 0, bytes.limit(), 0) != UdpIcrc.WRONG,
        "a right ICRC on " + packet.opcode(),
        "a wrong one");
    return packet;
  }

  private void record(Gid from, int sourcePort, Gid to, ByteBuffer bytes) throws IOException {
    var path =
        new RoceFrameBuilder(
            from.high(), from.low(), sourcePort, to.high(), to.low(), ROCE_V2_PORT);
    capture.write(path.frame(Instant.now(), bytes, 0, bytes.limit()));
    frames++;
  }

  @Override
  public void close() throws IOException {
    channel.close();
  }
}
