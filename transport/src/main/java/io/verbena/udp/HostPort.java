package io.verbena.udp;

import static java.util.Objects.requireNonNull;

import io.verbena.device.SoftDevice;
import io.verbena.host.HostLink;
import io.verbena.host.HostLinks;
import io.verbena.host.HostRouteTable;
import io.verbena.host.Netlink;
import io.verbena.link.LocalAddress;
import io.verbena.link.PortShare;
import io.verbena.link.RocePort;
import io.verbena.link.RouteTable;
import io.verbena.linux.EpollSet;
import io.verbena.linux.ErrnoException;
import io.verbena.linux.Libc;
import io.verbena.loop.NativeTrainKernel;
import io.verbena.reuseport.PortGroup;
import io.verbena.socket.UdpSocket;
import io.verbena.timer.Timers;
import io.verbena.verbs.Counter;
import io.verbena.verbs.DeviceOptions;
import io.verbena.verbs.IoMode;
import java.io.IOException;
import java.net.BindException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * A device's place on its host: a socket for each of its addresses, kept in step with the host's
 * interfaces. Once the device runs, this is used inside its first engine.
 */
public final class HostPort {
  /** Changes come in bursts, and other loops may still be sending on a socket that is replaced. */
  private static final long SETTLING_NANOS = 5_000_000;

  final SocketTable table = new SocketTable();
  private final IoMode io;
  private final DeviceOptions options;
  private final List<LocalAddress> addresses = new ArrayList<>();
  private final Set<String> followed = new LinkedHashSet<>();
  private final @Nullable ConductorPoller poller;
  private final @Nullable PortGroup group;
  private final int news;
  private final HostRouteTable routes;
  private HostLinks links;
  private int udpPort;
  private int receiveBufferBytes = Integer.MAX_VALUE;
  private Runnable onChange = () -> {};
  private boolean reading;
  private boolean stale;
  private long readings;
  private long latestReading;

  @SuppressWarnings("NullAway.Init") // Set by open().
  private RocePort port;

  private @Nullable SoftDevice device;

  /** Those of the loops that are active, once the device runs. */
  private final List<SocketReceiver> receivers = new ArrayList<>();

  /** Makes a port with no sockets. If it is shared, this user's other processes may use it too. */
  HostPort(IoMode io, DeviceOptions options, int udpPort, boolean shared) throws IOException {
    this.io = io;
    this.options = options;
    this.udpPort = udpPort;
    poller = io == IoMode.NIO ? null : new ConductorPoller();
    news = io == IoMode.NIO ? -1 : Netlink.subscribe();
    try {
      links = HostLinks.read();
      routes = new HostRouteTable(links);
      group =
          shared && poller != null
              ? new PortGroup(udpPort, options.eventLoops(), poller.watcher)
              : null;
    } catch (IOException | RuntimeException e) {
      closeWatchers();
      throw e;
    }
  }

  /** The host as it was last seen. */
  public HostLinks links() {
    return links;
  }

  public SoftDevice device() {
    return requireNonNull(device);
  }

  public RocePort port() {
    return port;
  }

  int udpPort() {
    return udpPort;
  }

  @Nullable PortGroup group() {
    return group;
  }

  /** Whether no other process shares the UDP port. */
  public boolean isAlone() {
    return group == null || group.isAlone();
  }

  /** Gives the device all the addresses that an interface has, or will have. */
  public void follow(String interfaceName) throws IOException {
    followed.add(interfaceName);
    try {
      bindAllOf(interfaceName);
    } finally {
      publish();
    }
  }

  /** Only a Linux socket can take an IPv6 address that is still tentative. */
  private void bindAllOf(String interfaceName) throws IOException {
    IOException first = null;
    for (LocalAddress entry :
        links
            .named(interfaceName)
            .map(io == IoMode.NIO ? HostLink::settledEntries : HostLink::entries)
            .orElse(List.of())) {
      try {
        if (addresses.stream()
            .noneMatch(
                old -> old.isSameAs(entry) || (old.isPresent() && takesSameSocket(old, entry)))) {
          bind(entry);
        }
      } catch (IOException e) {
        first = first == null ? e : first;
      }
    }
    if (first != null) {
      throw first;
    }
  }

  /** Two interfaces can have one address, and only a link-local one is bound to its interface. */
  private static boolean takesSameSocket(LocalAddress one, LocalAddress other) {
    return one.address().equals(other.address()) && !HostLink.needsScope(one.address());
  }

  void bind(LocalAddress entry) throws IOException {
    int index = indexFor(entry);
    if (group == null && index < addresses.size() && takesSameSocket(addresses.get(index), entry)) {
      addresses.set(index, entry); // The old socket has the address to itself, and still works.
      return;
    }
    RoceSocket socket =
        io == IoMode.NIO ? NioRoceSocket.open(entry, index, udpPort) : openLinux(entry, index, 0);
    RoceSocket replaced = index < table.size() ? table.row(index).socket : null;
    table.put(index, socket);
    if (replaced == null) {
      addresses.add(entry);
    } else {
      addresses.set(index, entry);
    }
    udpPort = socket.udpPort();
    receiveBufferBytes =
        Math.min(receiveBufferBytes, socket.resizeReceiveBuffer(options.receiveBufferBytes()));
    if (!receivers.isEmpty()) {
      give(receivers.getFirst(), index, socket);
      socket.caveats().forEach(port::addCaveat);
      receivers.stream().skip(1).forEach(receiver -> bindFor(receiver, index));
    }
  }

  private RoceSocket openLinux(LocalAddress entry, int gidIndex, int loop) throws IOException {
    LinuxRoceSocket opened =
        LinuxRoceSocket.open(entry, gidIndex, udpPort, io == IoMode.IO_URING, group != null);
    if (group != null) {
      group.add(entry, gidIndex, loop, opened.socket());
    }
    return opened;
  }

  private void give(SocketReceiver receiver, int gidIndex, RoceSocket socket) {
    receiver.runLocked(
        () -> {
          RoceSocket replaced = receiver.put(gidIndex, socket);
          if (replaced != null) {
            device().timers().create(() -> remove(receiver, replaced)).startIn(SETTLING_NANOS);
          }
        });
  }

  private void remove(SocketReceiver receiver, RoceSocket socket) {
    receiver.runLocked(() -> receiver.remove(socket));
    if (group != null) {
      group.probeSoon();
    }
  }

  /** Another event loop has been activated. */
  void addLoop(SocketReceiver receiver) {
    receivers.getFirst().openRing();
    receiver.openRing();
    receivers.add(receiver);
    IntStream.range(0, addresses.size()).forEach(index -> bindFor(receiver, index));
  }

  /** Gives a further loop a socket of its own, where the kernel can steer its packets there. */
  private void bindFor(SocketReceiver receiver, int gidIndex) {
    try {
      if (group != null) {
        RoceSocket socket = openLinux(addresses.get(gidIndex), gidIndex, receiver.sorter.own());
        give(receiver, gidIndex, socket);
        var _ = socket.resizeReceiveBuffer(options.receiveBufferBytes());
      }
    } catch (IOException _) {
      // The first loop receives for this one.
    }
  }

  /** An address takes the index of one that it replaces, as a new lease does. */
  private int indexFor(LocalAddress entry) throws BindException {
    boolean full = addresses.size() == SocketTable.MOST;
    Optional<LocalAddress> replaced =
        addresses.stream()
            .filter(
                old ->
                    !old.isPresent()
                        && (full || old.gid().equals(entry.gid()) || isAlike(old, entry)))
            .max(Comparator.comparing(old -> old.gid().equals(entry.gid())));
    if (replaced.isPresent()) {
      return addresses.indexOf(replaced.get());
    }
    if (full) {
      throw new BindException(
          "%s gets no GID: a device has %d addresses at most."
              .formatted(entry.address().getHostAddress(), SocketTable.MOST));
    }
    return addresses.size();
  }

  private static boolean isAlike(LocalAddress one, LocalAddress other) {
    return one.interfaceName().equals(other.interfaceName())
        && one.gid().isIpv4() == other.gid().isIpv4()
        && one.address().isLinkLocalAddress() == other.address().isLinkLocalAddress();
  }

  /** Makes the engine's view of the port, from the sockets that there are now. */
  RocePort open(boolean substitute) {
    List<RoceSocket> sockets = table.sockets();
    RocePort.Settings settings =
        new RocePort.Settings(
            options.pkeys(),
            udpPort,
            io,
            udpPort == DeviceOptions.ROCE_V2_PORT
                && sockets.stream().allMatch(RoceSocket::reachesStandardPeers),
            sockets.isEmpty() ? UdpSocket.USUAL_BUFFER_BYTES : receiveBufferBytes,
            options.trains() && sockets.stream().allMatch(RoceSocket::canSendTrains),
            substitute);
    port =
        new RocePort(
            addresses,
            settings,
            Netlink.isAvailable() ? routes : RouteTable.DIRECT,
            group == null ? PortShare.NONE : group);
    sockets.forEach(socket -> socket.caveats().forEach(port::addCaveat));
    NativeTrainKernel.CAVEATS.forEach(port::addCaveat);
    return port;
  }

  /** Starts following the host. Called inside the engine. */
  void start(SoftDevice opened, SocketReceiver from) {
    device = opened;
    receivers.add(from);
    if (group != null) {
      group.start(opened.timers(), from.sorter);
    }
    if (poller == null) {
      return;
    }
    if (news >= 0) {
      Timers.Timer settled = opened.timers().create(this::readAgain);
      poller.watcher.watch(
          news,
          EpollSet.READABLE,
          _ -> {
            Netlink.drain(news);
            if (!settled.isRunning()) {
              settled.startIn(SETTLING_NANOS);
            }
          });
    }
    poller.start(opened);
  }

  private void readAgain() {
    stale = reading;
    try {
      if (!reading) {
        device().conductor().offload(prepareReading(), this::onRead);
        reading = true;
      }
    } catch (OutOfMemoryError _) {
      readLater();
    }
  }

  private void onRead(Supplier<Runnable> outcome) {
    reading = false;
    try {
      outcome.get().run();
    } catch (ErrnoException | OutOfMemoryError _) {
      readLater();
    }
    if (stale) {
      readAgain();
    }
  }

  /** A lack of threads, memory or descriptors may pass, and the news has been taken already. */
  private void readLater() {
    device().timers().create(this::readAgain).startIn(ConductorPoller.RETRY_NANOS);
  }

  /**
   * Returns work for the conductor. That returns what brings the port up to date, in the engine.
   */
  public Supplier<Runnable> prepareReading() {
    long number = ++readings;
    return () -> {
      HostLinks now = HostLinks.read();
      return () -> {
        if (number > latestReading) {
          latestReading = number;
          update(now);
        }
      };
    };
  }

  private void update(HostLinks now) {
    routes.update(now);
    if (now.equals(links)) {
      return;
    }
    links = now;
    addresses.replaceAll(
        entry ->
            now.withIndex(entry.interfaceIndex())
                .filter(link -> link.answersOn(entry.address()))
                .map(link -> link.entry(entry.address()))
                .orElse(entry.gone()));
    for (String name : followed) {
      try {
        bindAllOf(name);
      } catch (IOException e) {
        port.addCaveat(String.valueOf(e.getMessage()));
      }
    }
    if (group != null) {
      group.probeSoon();
    }
    publish();
    onChange.run();
  }

  private void publish() {
    if (device != null) {
      port.update(addresses);
    }
  }

  /** Names what to run after each change of the host's interfaces. */
  public void onChange(Runnable action) {
    onChange = action;
  }

  /** A counter of the device. Those of packets and bytes cover only one interface. */
  public long counter(String interfaceName, Counter counter) {
    Function<SocketTable.Row, LongAdder> count =
        switch (counter) {
          case PACKETS_SENT -> row -> row.packetsSent;
          case BYTES_SENT -> row -> row.bytesSent;
          case PACKETS_RECEIVED -> row -> row.packetsReceived;
          case BYTES_RECEIVED -> row -> row.bytesReceived;
          default -> null;
        };
    return count == null
        ? device().counter(counter)
        : IntStream.range(0, table.size())
            .filter(index -> addresses.get(index).interfaceName().equals(interfaceName))
            .mapToObj(table::row)
            .map(count)
            .mapToLong(LongAdder::sum)
            .sum();
  }

  /** Closes every socket. Called when the engine has stopped, or if it never started. */
  void close() {
    table.sockets().forEach(RoceSocket::close);
    if (group != null) {
      group.close();
    }
    closeWatchers();
  }

  private void closeWatchers() {
    if (poller != null) {
      poller.close();
      Libc.close(news);
    }
  }
}
