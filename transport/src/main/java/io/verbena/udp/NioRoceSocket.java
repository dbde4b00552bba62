package io.verbena.udp;

import static io.verbena.socket.UdpSocket.BUFFER_BYTES;

import io.netty.channel.IoRegistration;
import io.netty.channel.ManualIoEventLoop;
import io.verbena.engine.EngineCounters;
import io.verbena.link.InboundPacket;
import io.verbena.link.LocalAddress;
import io.verbena.link.OutboundBatch;
import io.verbena.link.PacketBuffer;
import io.verbena.link.RoceFraming;
import io.verbena.link.RocePort;
import io.verbena.link.Route;
import io.verbena.loop.NativeTrainKernel;
import io.verbena.loop.NettyLoop;
import io.verbena.packet.header.Packet;
import io.verbena.socket.IpFamily;
import io.verbena.verbs.Counter;
import io.verbena.verbs.Gid;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.BindException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.NetworkInterface;
import java.net.SocketAddress;
import java.net.StandardProtocolFamily;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.DatagramChannel;
import java.util.ArrayList;
import java.util.List;
import jdk.net.ExtendedSocketOptions;
import org.jspecify.annotations.Nullable;

/** The portable socket: one packet to a system call, and only the options that Java has. */
final class NioRoceSocket implements RoceSocket {
  private static final int PACKETS_PER_RECEIVE = 64;

  private final DatagramChannel channel;
  private final LocalAddress address;
  private final int gidIndex;
  private final int udpPort;
  private final boolean standardPeers;
  private final RoceFraming framing;

  /** Longer than any packet, so that a longer datagram does not pass for one when it is cut. */
  private final InboundPacket arrival =
      new InboundPacket(PacketBuffer.allocate(Packet.MAX_LENGTH + 4));

  private @Nullable IoRegistration registration;
  private @Nullable SocketAddress lastSource;
  private int trafficClass;

  static NioRoceSocket open(LocalAddress address, int gidIndex, int port) throws IOException {
    return open(address, address.address(), gidIndex, port);
  }

  @Override
  public RoceSocket openGroup(Gid group) throws IOException {
    return open(address, group.toAddress(), gidIndex, udpPort);
  }

  private static NioRoceSocket open(LocalAddress address, InetAddress bound, int gidIndex, int port)
      throws IOException {
    DatagramChannel channel =
        DatagramChannel.open(
            address.gid().isIpv4() ? StandardProtocolFamily.INET : StandardProtocolFamily.INET6);
    try {
      return new NioRoceSocket(channel, address, bound, gidIndex, port);
    } catch (IOException | RuntimeException e) {
      channel.close();
      throw e;
    }
  }

  private NioRoceSocket(
      DatagramChannel channel, LocalAddress address, InetAddress bound, int gidIndex, int port)
      throws IOException {
    this.channel = channel;
    this.address = address;
    this.gidIndex = gidIndex;
    channel.configureBlocking(false);
    channel.setOption(StandardSocketOptions.SO_RCVBUF, BUFFER_BYTES);
    channel.setOption(StandardSocketOptions.SO_SNDBUF, BUFFER_BYTES);
    boolean dontFragment =
        channel.supportedOptions().contains(ExtendedSocketOptions.IP_DONTFRAGMENT);
    if (dontFragment) {
      channel.setOption(ExtendedSocketOptions.IP_DONTFRAGMENT, true);
    }
    // Only Linux is known to give such packets the IPv4 ID 0.
    standardPeers =
        dontFragment && address.gid().isIpv4() && System.getProperty("os.name").equals("Linux");
    NetworkInterface network = NetworkInterface.getByIndex(address.interfaceIndex());
    channel.setOption(StandardSocketOptions.IP_MULTICAST_TTL, IpFamily.DEFAULT_HOP_LIMIT);
    if (bound.isMulticastAddress()) {
      channel.setOption(StandardSocketOptions.SO_REUSEADDR, true).join(bound, network);
    } else if (!address.gid().isIpv4()) {
      channel.setOption(StandardSocketOptions.IP_MULTICAST_IF, network);
    }
    bind(channel, address, new InetSocketAddress(bound, port));
    arrival.ipFields(0, IpFamily.DEFAULT_HOP_LIMIT);
    udpPort = ((InetSocketAddress) channel.getLocalAddress()).getPort();
    framing = new RoceFraming(Gid.of(bound), udpPort, NativeTrainKernel.INSTANCE);
  }

  /** Java tells the causes apart only by the system's words. */
  private static void bind(DatagramChannel channel, LocalAddress address, InetSocketAddress to)
      throws IOException {
    int port = to.getPort();
    try {
      channel.bind(to);
    } catch (BindException e) {
      throw String.valueOf(e.getMessage()).contains("in use")
          ? RoceSocket.portInUse(address, port)
          : new BindException(RoceSocket.cannotBind(address, port, e.getMessage()));
    }
  }

  @Override
  public List<String> caveats() {
    List<String> caveats = new ArrayList<>();
    caveats.add(
        "NIO moves one packet at a time, and cannot set the hop limit, or see it or the traffic class.");
    if (!standardPeers) {
      caveats.add(
          "On %s, NIO cannot %s. Verbena peers can talk to it; other peers will not."
              .formatted(
                  address.address().getHostAddress(),
                  address.gid().isIpv4()
                      ? "know the IPv4 ID, so the ICRC is wrong"
                      : "take IPv6 packets with no UDP checksum"));
    }
    return caveats;
  }

  @Override
  public boolean receive(DatagramHandler intake) {
    ByteBuffer bytes = arrival.buffer().bytes();
    for (int count = 0; count < PACKETS_PER_RECEIVE; count++) {
      SocketAddress source;
      try {
        source = channel.receive(bytes);
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
      if (source == null) {
        return count > 0;
      }
      if (!source.equals(lastSource) && source instanceof InetSocketAddress from) {
        Gid gid = Gid.of(from.getAddress());
        arrival.origin(gidIndex, gid.high(), gid.low(), from.getPort());
        lastSource = source;
      }
      int length = bytes.position();
      bytes.clear();
      intake.accept(arrival, framing, 0, length, length);
    }
    return true;
  }

  @Override
  public TrainSender newSender(RocePort port) {
    return this::send;
  }

  /** The traffic class is an option of the socket, so loops have to take turns. */
  private synchronized int send(
      OutboundBatch out, int first, int end, @Nullable SourceSocket from, EngineCounters counters) {
    ByteBuffer bytes = out.buffer().bytes();
    for (int train = first; train < end; train++) {
      Route route = out.route(train);
      framing.seal(out, train, udpPort);
      try {
        if (route.trafficClass() != trafficClass) {
          channel.setOption(StandardSocketOptions.IP_TOS, route.trafficClass());
          trafficClass = route.trafficClass();
        }
        bytes.limit(out.offset(train) + out.length(train)).position(out.offset(train));
        if (channel.send(bytes, route.socketAddress()) == 0) {
          return train - first;
        }
        TrainSender.countSent(out, train, counters);
      } catch (IOException e) {
        route.sendFailed(String.valueOf(e.getMessage()));
        counters.increment(Counter.SEND_ERRORS);
      } finally {
        bytes.clear();
      }
    }
    return end - first;
  }

  @Override
  public void register(ManualIoEventLoop loop) {
    registration = NettyLoop.watch(channel, loop);
  }

  @Override
  public void release() {
    if (registration != null) {
      registration.cancel();
    }
  }

  @Override
  public void close() {
    try {
      channel.close();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @Override
  public LocalAddress address() {
    return address;
  }

  @Override
  public RoceFraming framing() {
    return framing;
  }

  @Override
  public int udpPort() {
    return udpPort;
  }

  @Override
  public int resizeReceiveBuffer(int bytes) throws IOException {
    return channel
        .setOption(StandardSocketOptions.SO_RCVBUF, bytes)
        .getOption(StandardSocketOptions.SO_RCVBUF);
  }

  @Override
  public boolean reachesStandardPeers() {
    return standardPeers;
  }

  @Override
  public boolean canSendTrains() {
    return false;
  }
}
