package io.verbena.udp;

import static io.verbena.udp.MessageHeaders.SOL_UDP;
import static io.verbena.udp.MessageHeaders.UDP_GRO;
import static io.verbena.udp.MessageHeaders.UDP_SEGMENT;

import io.netty.channel.ManualIoEventLoop;
import io.verbena.engine.Counters;
import io.verbena.link.Arrival;
import io.verbena.link.LocalAddress;
import io.verbena.link.Outbound;
import io.verbena.link.PacketBuffer;
import io.verbena.link.RoceFraming;
import io.verbena.link.Route;
import io.verbena.verbs.Counter;
import java.io.IOException;
import java.net.BindException;
import java.net.SocketException;
import java.util.ArrayList;
import java.util.List;

/**
 * A Linux socket that sends and receives whole trains. Netty's own datagram channels will not do:
 * they allocate for each datagram, lack GRO on io_uring, and serve only the loop's thread.
 */
final class LinuxSocket implements RoceSocket {
  private static final int SOL_SOCKET = 1;
  private static final int SO_SNDBUF = 7;
  private static final int SO_RCVBUF = 8;
  private static final int PMTUDISC_DO = 2;
  private static final int UDP_NO_CHECK6_RX = 102;
  private static final int DEFAULT_HOP_LIMIT = 64;

  /** The option numbers that differ between IPv4 and IPv6. */
  private record Family(
      int domain, int level, int mtuDiscover, int defaultHops, int hops, int trafficClass) {}

  private static final Family IPV4 = new Family(MessageHeaders.AF_INET, 0, 10, 2, 2, 1);
  private static final Family IPV6 = new Family(MessageHeaders.AF_INET6, 41, 23, 16, 52, 67);

  private static final int SLOTS = 8;
  private static final int SLOT_BYTES = 1 << 16;

  private final Libc libc;
  private final int fd;
  private final Family family;
  private final LocalAddress address;
  private final int gidIndex;
  private final int scope;
  private final int udpPort;
  private final List<String> caveats = new ArrayList<>();
  private final RoceFraming framing;
  private final MessageHeaders outgoing = new MessageHeaders(Outbound.MAX_TRAINS);
  private final MessageHeaders incoming = new MessageHeaders(SLOTS);
  private final Arrival arrival = new Arrival(PacketBuffer.allocate(SLOTS * SLOT_BYTES));
  private final LoopHandle handle;
  private boolean trains;
  private boolean standardPeers = true;

  static boolean isSupported() {
    return System.getProperty("os.name").equals("Linux")
        && List.of("amd64", "aarch64").contains(System.getProperty("os.arch"));
  }

  static LinuxSocket open(LocalAddress address, int gidIndex, int port, boolean ring)
      throws IOException {
    Libc libc = new Libc();
    Family family = address.gid().isIpv4() ? IPV4 : IPV6;
    int fd = libc.socket(family.domain);
    if (fd < 0) {
      throw new SocketException(RoceSocket.cannotBind(address, port, Libc.explain(-fd)));
    }
    try {
      return new LinuxSocket(libc, fd, family, address, gidIndex, port, ring);
    } catch (IOException | RuntimeException e) {
      libc.close(fd);
      throw e;
    }
  }

  private LinuxSocket(
      Libc libc, int fd, Family family, LocalAddress address, int gidIndex, int port, boolean ring)
      throws IOException {
    this.libc = libc;
    this.fd = fd;
    this.family = family;
    this.address = address;
    this.gidIndex = gidIndex;
    this.scope = HostAddresses.scopeOf(address.address());
    configure();
    udpPort = bind(port);
    framing = new RoceFraming(address.gid(), udpPort);
    for (int slot = 0; slot < SLOTS; slot++) {
      incoming.setBuffer(slot, arrival.buffer().address() + (long) slot * SLOT_BYTES, SLOT_BYTES);
      incoming.prepareToReceive(slot);
    }
    handle = ring ? new RingHandle(fd, incoming.address(0)) : new EpollHandle(fd);
  }

  private void configure() {
    libc.setOption(fd, SOL_SOCKET, SO_RCVBUF, BUFFER_BYTES);
    libc.setOption(fd, SOL_SOCKET, SO_SNDBUF, BUFFER_BYTES);
    libc.setOption(fd, family.level, family.defaultHops, DEFAULT_HOP_LIMIT);
    // On an unconnected socket this sets DF and makes the IPv4 ID known, as the ICRC needs.
    boolean knownId = libc.setOption(fd, family.level, family.mtuDiscover, PMTUDISC_DO) == 0;
    // rxe and hardware send no UDP checksum, which IPv6 drops unless told not to.
    if (address.gid().isIpv4() ? !knownId : libc.setOption(fd, SOL_UDP, UDP_NO_CHECK6_RX, 1) != 0) {
      standardPeers = false;
      caveats.add(
          "This kernel refuses a socket option that RoCEv2 needs on %s. Verbena peers can talk to it; other peers will not."
              .formatted(address.address().getHostAddress()));
    }
    trains = libc.setOption(fd, SOL_UDP, UDP_SEGMENT, 0) == 0;
    if (libc.setOption(fd, SOL_UDP, UDP_GRO, 1) != 0 || !trains) {
      caveats.add("This kernel lacks UDP GSO or GRO, so packets move one by one, and more slowly.");
    }
  }

  private int bind(int port) throws BindException {
    outgoing.setName(0, address.gid(), port, scope);
    int result = libc.bind(fd, outgoing.nameAddress(0), outgoing.nameLength(0));
    if (result == -Libc.EADDRINUSE) {
      throw RoceSocket.portInUse(address, port);
    }
    if (result < 0) {
      String message = RoceSocket.cannotBind(address, port, Libc.explain(-result));
      throw result == -Libc.EADDRNOTAVAIL
          ? new AddressUnavailableException(message)
          : new BindException(message);
    }
    libc.getsockname(fd, outgoing.nameAddress(0), outgoing.nameLength(0));
    return outgoing.port(0);
  }

  @Override
  public boolean receive(RoceFraming.Sink sink) {
    if (handle.isReceiving()) {
      return false; // Whatever we took now would overtake the datagram that the ring is taking.
    }
    int fromRing = handle.takeReceived();
    if (fromRing >= 0) {
      deliver(0, fromRing, sink);
      return true;
    }
    int count = libc.recvmmsg(fd, incoming.address(0), SLOTS);
    for (int slot = 0; slot < count; slot++) {
      deliver(slot, incoming.receivedLength(slot), sink);
    }
    return count > 0;
  }

  private void deliver(int slot, int length, RoceFraming.Sink sink) {
    incoming.readOrigin(slot, gidIndex, arrival);
    int packetLength = incoming.control(slot, SOL_UDP, UDP_GRO, length);
    incoming.prepareToReceive(slot);
    framing.split(arrival, slot * SLOT_BYTES, length, packetLength, sink);
  }

  @Override
  public int send(Outbound out, int first, int end, Counters counters) {
    for (int train = first; train < end; train++) {
      framing.seal(out, train);
      prepare(train - first, out, out.route(train), out.offset(train), out.length(train));
      if (out.length(train) > out.packetLength(train)) {
        outgoing.addControl(
            train - first, SOL_UDP, UDP_SEGMENT, out.packetLength(train), Short.BYTES);
      }
    }
    int train = first;
    while (train < end) {
      int sent = libc.sendmmsg(fd, outgoing.address(train - first), end - train);
      if (sent == -Libc.EAGAIN) {
        break;
      }
      if (sent == -Libc.EIO && out.packets(train) > 1) {
        sendSingly(train - first, out, train++, counters);
      } else if (sent < 0 && sent != -Libc.EINTR) {
        out.route(train).sendFailed(Libc.explain(-sent));
        counters.add(Counter.SEND_ERRORS, out.packets(train++));
      }
      for (; sent > 0; sent--) {
        RoceSocket.countSent(out, train++, counters);
      }
    }
    return train - first;
  }

  private void prepare(int message, Outbound out, Route route, int offset, int length) {
    outgoing.setBuffer(message, out.buffer().address() + offset, length);
    outgoing.setName(message, route.destination(), route.udpPort(), scope);
    if (route.trafficClass() != 0) {
      outgoing.addControl(message, family.level, family.trafficClass, route.trafficClass(), 4);
    }
    if (route.hopLimit() != DEFAULT_HOP_LIMIT) {
      outgoing.addControl(message, family.level, family.hops, route.hopLimit(), 4);
    }
  }

  /** Older kernels refuse GSO on an interface with no checksum offload. No more trains, then. */
  private void sendSingly(int message, Outbound out, int train, Counters counters) {
    out.disableTrains();
    Route route = out.route(train);
    int end = out.offset(train) + out.length(train);
    for (int at = out.offset(train); at < end; at += out.packetLength(train)) {
      int length = Math.min(out.packetLength(train), end - at);
      framing.seal(out, route, at, length, length);
      prepare(message, out, route, at, length);
      boolean sent = libc.sendmmsg(fd, outgoing.address(message), 1) == 1;
      counters.increment(sent ? Counter.PACKETS_SENT : Counter.SEND_ERRORS);
      counters.add(Counter.BYTES_SENT, sent ? length : 0);
    }
  }

  @Override
  public void register(ManualIoEventLoop loop) {
    handle.register(loop);
  }

  @Override
  public void arm() {
    handle.arm();
  }

  @Override
  public boolean needsLoop() {
    return handle.isReceiving();
  }

  @Override
  public void release() {
    handle.release();
  }

  @Override
  public void close() {
    libc.close(fd);
  }

  @Override
  public LocalAddress address() {
    return address;
  }

  @Override
  public int udpPort() {
    return udpPort;
  }

  @Override
  public int receiveBufferBytes() {
    return libc.getOption(fd, SOL_SOCKET, SO_RCVBUF);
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
