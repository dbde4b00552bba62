package io.verbena.udp;

import static io.verbena.linux.Libc.SOL_SOCKET;
import static io.verbena.socket.MmsghdrArray.SLOT_BYTES;
import static io.verbena.socket.MmsghdrArray.SOL_UDP;
import static io.verbena.socket.MmsghdrArray.UDP_GRO;
import static io.verbena.socket.MmsghdrArray.UDP_SEGMENT;

import io.netty.channel.ManualIoEventLoop;
import io.verbena.link.InboundPacket;
import io.verbena.link.LocalAddress;
import io.verbena.link.PacketBuffer;
import io.verbena.link.RoceFraming;
import io.verbena.link.RocePort;
import io.verbena.linux.Errno;
import io.verbena.linux.Libc;
import io.verbena.loop.EpollHandle;
import io.verbena.loop.LoopHandle;
import io.verbena.loop.NativeTrainKernel;
import io.verbena.loop.UringHandle;
import io.verbena.socket.IpFamily;
import io.verbena.socket.MmsghdrArray;
import io.verbena.socket.UdpSocket;
import io.verbena.verbs.Gid;
import java.io.IOException;
import java.net.BindException;
import java.net.SocketException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;

/**
 * A Linux socket that sends and receives whole trains. Netty's own datagram channels will not do:
 * they allocate for each datagram, lack GRO on io_uring, and serve only the loop's thread.
 */
final class LinuxRoceSocket implements RoceSocket {
  private static final int SO_REUSEADDR = 2;
  private static final int SO_REUSEPORT = 15;
  private static final int PMTUDISC_DO = 2;
  private static final int UDP_NO_CHECK6_RX = 102;
  private static final int IPV6_MULTICAST_IF = 17;
  private static final int IP_MULTICAST_ALL = 49;
  private static final int IPV6_MULTICAST_ALL = 29;
  private static final int IPV6_FREEBIND = 78;
  private static final int SLOTS = 8;

  private final UdpSocket socket;
  private final IpFamily family;
  private final boolean ring;
  private final LocalAddress address;
  private final int gidIndex;
  private final int scope;
  private final int udpPort;
  private final List<String> caveats = new ArrayList<>();
  private final RoceFraming framing;

  private final InboundPacket arrival =
      new InboundPacket(PacketBuffer.allocate(SLOTS * SLOT_BYTES));
  private final MmsghdrArray incoming = MmsghdrArray.receivingInto(arrival.buffer(), SLOTS);
  private final LoopHandle handle;
  private boolean trains;
  private boolean flowing;
  private boolean standardPeers = true;

  static LinuxRoceSocket open(
      LocalAddress address, int gidIndex, int port, boolean ring, boolean shared)
      throws IOException {
    return open(address, address.gid(), gidIndex, port, ring, shared);
  }

  @Override
  public RoceSocket openGroup(Gid group) throws IOException {
    return open(address, group, gidIndex, udpPort, ring, false);
  }

  private static LinuxRoceSocket open(
      LocalAddress address, Gid bound, int gidIndex, int port, boolean ring, boolean shared)
      throws IOException {
    UdpSocket socket;
    try {
      socket = new UdpSocket(IpFamily.of(bound));
    } catch (SocketException e) {
      throw new SocketException(RoceSocket.cannotBind(address, port, e.getMessage()));
    }
    try {
      socket.setOption(SOL_SOCKET, SO_REUSEPORT, shared ? 1 : 0);
      return new LinuxRoceSocket(socket, address, bound, gidIndex, port, ring);
    } catch (IOException | RuntimeException e) {
      socket.close();
      throw e;
    }
  }

  private LinuxRoceSocket(
      UdpSocket socket, LocalAddress address, Gid bound, int gidIndex, int port, boolean ring)
      throws IOException {
    this.socket = socket;
    this.family = IpFamily.of(bound);
    this.ring = ring;
    this.address = address;
    this.gidIndex = gidIndex;
    // Linux heeds this only for addresses that need it: link-local ones, and link-scoped groups.
    this.scope = address.interfaceIndex();
    configure();
    if (bound.isMulticast()) {
      join(bound);
    }
    udpPort = bind(bound, port);
    framing = new RoceFraming(bound, udpPort, NativeTrainKernel.INSTANCE);
    int fd = socket.descriptor();
    handle = ring ? new UringHandle(fd) : new EpollHandle(fd);
  }

  /** Returns whether the IPv4 ID of the socket's packets is known, as the ICRC needs. */
  static boolean configureSending(UdpSocket socket, IpFamily family, int scope) {
    socket.setOption(family.level(), family.unicastHops(), IpFamily.DEFAULT_HOP_LIMIT);
    socket.setOption(family.level(), family.multicastHops(), IpFamily.DEFAULT_HOP_LIMIT);
    socket.setOption(family.level(), family.trafficClass(), USUAL_TRAFFIC_CLASS);
    if (family.domain() == Libc.AF_INET6) {
      // IPv4 sends to a group from the interface of the bound address by itself.
      socket.setOption(family.level(), IPV6_MULTICAST_IF, scope);
      // A daemon keeps its GID index by binding an address that is still tentative.
      socket.setOption(family.level(), IPV6_FREEBIND, 1);
    }
    // On an unconnected socket this sets DF, and with it the ID.
    return socket.setOption(family.level(), family.mtuDiscover(), PMTUDISC_DO) == 0;
  }

  private void configure() {
    boolean knownId = configureSending(socket, family, scope);
    socket.setOption(family.level(), family.receiveHops(), 1);
    socket.setOption(family.level(), family.receiveTrafficClass(), 1);
    // rxe and hardware send no UDP checksum, which IPv6 drops unless told not to.
    if (address.gid().isIpv4() ? !knownId : socket.setOption(SOL_UDP, UDP_NO_CHECK6_RX, 1) != 0) {
      standardPeers = false;
      caveats.add(
          "This kernel refuses a socket option that RoCEv2 needs on %s. Verbena peers can talk to it; other peers will not."
              .formatted(address.address().getHostAddress()));
    }
    trains = socket.setOption(SOL_UDP, UDP_SEGMENT, 0) == 0;
    if (socket.setOption(SOL_UDP, UDP_GRO, 1) != 0 || !trains) {
      caveats.add("This kernel lacks UDP GSO or GRO, so packets move one by one, and more slowly.");
    }
  }

  /** Every socket that shares a group's port gets a copy of each packet, so none can steal. */
  private void join(Gid group) throws SocketException {
    ByteBuffer request = ByteBuffer.allocate(group.isIpv4() ? 12 : 20);
    request.put(group.toAddress().getAddress());
    request.order(ByteOrder.nativeOrder()).putInt(request.capacity() - Integer.BYTES, scope);
    socket.setOption(SOL_SOCKET, SO_REUSEADDR, 1);
    // Otherwise it would also get the group's packets from interfaces that other sockets joined on.
    socket.setOption(family.level(), group.isIpv4() ? IP_MULTICAST_ALL : IPV6_MULTICAST_ALL, 0);
    int result = socket.setOption(family.level(), family.joinGroup(), request.array());
    if (result < 0) {
      throw new SocketException(UdpSocket.explain(-result));
    }
  }

  private int bind(Gid bound, int port) throws BindException {
    int result = socket.bind(bound, port, scope);
    if (result == -Errno.EADDRINUSE) {
      throw RoceSocket.portInUse(address, port);
    }
    if (result < 0) {
      throw new BindException(RoceSocket.cannotBind(address, port, UdpSocket.explain(-result)));
    }
    return result;
  }

  @Override
  public boolean receive(DatagramHandler intake) {

    // Asking for more than has come costs a failed attempt, on the way to a lone request's answer.
    int count = socket.receive(incoming, flowing ? SLOTS : 1);
    flowing = count > 0;
    for (int slot = 0; slot < count; slot++) {
      deliver(slot, incoming.receivedLength(slot), intake);
    }
    return count > 0;
  }

  private void deliver(int slot, int length, DatagramHandler intake) {
    incoming.readOrigin(slot, gidIndex, arrival);
    arrival.ipFields(
        incoming.control(slot, family.level(), family.trafficClass(), 0),
        incoming.control(slot, family.level(), family.hops(), IpFamily.DEFAULT_HOP_LIMIT));
    int packetLength = incoming.control(slot, SOL_UDP, UDP_GRO, length);
    incoming.prepareToReceive(slot);
    intake.accept(arrival, framing, slot * SLOT_BYTES, length, packetLength);
  }

  @Override
  public TrainSender newSender(RocePort port) {
    return new LinuxTrainSender(socket, address.gid(), port, scope);
  }

  UdpSocket socket() {
    return socket;
  }

  @Override
  public void register(ManualIoEventLoop loop) {
    handle.register(loop);
  }

  @Override
  public boolean awaitPacket(long nanos) {
    socket.awaitReadable(nanos);
    return true;
  }

  @Override
  public void arm() {
    handle.arm();
  }

  @Override
  public boolean isHeldByKernel() {
    return handle.isHeldByKernel();
  }

  @Override
  public void release() {
    handle.release();
  }

  @Override
  public void close() {
    handle.forget();
    socket.close();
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
  public int resizeReceiveBuffer(int bytes) {
    socket.setReceiveBufferBytes(bytes);
    return socket.receiveBufferBytes();
  }

  @Override
  public boolean reachesStandardPeers() {
    return standardPeers;
  }

  @Override
  public List<String> caveats() {
    return caveats;
  }

  @Override
  public boolean canSendTrains() {
    return trains;
  }
}
