package io.verbena.udp;

import static java.util.Objects.requireNonNull;

import io.verbena.device.SoftDevice;
import io.verbena.link.LocalAddress;
import io.verbena.link.LocalPort;
import io.verbena.link.RocePort;
import io.verbena.loop.EventLoop;
import io.verbena.loop.IoModeSelector;
import io.verbena.loop.LoopReceiver;
import io.verbena.loop.PollSource;
import io.verbena.loop.PollSourceReceiver;
import io.verbena.verbs.DeviceOptions;
import io.verbena.verbs.GidEntry;
import io.verbena.verbs.IoMode;
import java.io.IOException;
import java.net.BindException;
import java.net.InetAddress;
import java.security.SecureRandom;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletionException;
import java.util.function.Function;
import java.util.stream.Stream;

/** Opens devices on UDP sockets: chooses the I/O and the addresses, and explains what fails. */
public final class UdpDevices {
  private static final int LOOPBACK_ADDRESSES = 254;

  private UdpDevices() {}

  public static SoftDevice open(DeviceOptions options) throws IOException {

    IoMode io = IoModeSelector.choose(options.io());
    List<RoceSocket> sockets = new ArrayList<>();
    try {
      bindAll(options, io, sockets);
      List<CrossLoopRing> handoffs =
          Stream.generate(() -> new CrossLoopRing(sockets))
              .limit(options.eventLoops() - 1L)
              .toList();
      return start(sockets, io, options, new SocketReceiver(sockets, handoffs), handoffs);
    } catch (CompletionException e) {
      sockets.forEach(RoceSocket::close);
      throw new IOException("Cannot start an event loop on " + io + ": " + e.getCause(), e);
    } catch (IOException | RuntimeException e) {
      sockets.forEach(RoceSocket::close);
      throw e;
    }
  }

  /**
   * Opens a device whose thread also polls a source, which {@code makeSource} makes under the
   * engine's lock.
   */
  public static SoftDevice openWithSource(
      List<LocalAddress> addresses,
      DeviceOptions options,
      Function<SoftDevice, PollSource> makeSource)
      throws IOException {
    IoMode io = IoModeSelector.choose(Optional.of(IoMode.EPOLL));
    List<RoceSocket> sockets = new ArrayList<>();
    try {
      for (LocalAddress address : addresses) {
        bind(address, options, io, sockets);
      }
    } catch (IOException e) {
      sockets.forEach(RoceSocket::close);
      throw e;
    }
    PollSourceReceiver receiver = new PollSourceReceiver(new SocketReceiver(sockets, List.of()));
    SoftDevice device = start(sockets, io, options, receiver, List.of());
    device.runLocked(() -> receiver.setPollSource(makeSource.apply(device)));
    return device;
  }

  private static SoftDevice start(
      List<RoceSocket> sockets,
      IoMode io,
      DeviceOptions options,
      LoopReceiver first,
      List<CrossLoopRing> handoffs)
      throws IOException {
    int granted = Integer.MAX_VALUE;
    for (RoceSocket socket : sockets) {
      granted = Math.min(granted, socket.resizeReceiveBuffer(options.receiveBufferBytes()));
    }
    List<String> caveats = sockets.stream().flatMap(s -> s.caveats().stream()).distinct().toList();
    int udpPort = sockets.getFirst().udpPort();
    boolean standard = udpPort == DeviceOptions.ROCE_V2_PORT;
    LocalPort port =
        new RocePort(
            sockets.stream().<GidEntry>map(RoceSocket::address).toList(),
            options.pkeys(),
            udpPort,
            io,
            standard && sockets.stream().allMatch(RoceSocket::reachesStandardPeers),
            standard ? caveats : withPortCaveat(caveats, udpPort),
            granted);
    return new SoftDevice(
        port, loops(sockets, io, options, first, handoffs), new SecureRandom(), options);
  }

  private static List<EventLoop> loops(
      List<RoceSocket> sockets,
      IoMode io,
      DeviceOptions options,
      LoopReceiver first,
      List<CrossLoopRing> handoffs) {
    String name = "verbena-" + sockets.getFirst().address().address().getHostAddress();
    long epoch = System.nanoTime();
    List<EventLoop> loops = new ArrayList<>();
    loops.add(new EventLoop(name, io, epoch, first, new SocketTransmitter(sockets, io, options)));
    for (CrossLoopRing handoff : handoffs) {
      EventLoop loop =
          new EventLoop(
              name + "-" + loops.size(),
              io,
              epoch,
              handoff,
              new SocketTransmitter(sockets, io, options));
      handoff.wakeWith(loop::wakeIfBlocked);
      loops.add(loop);
    }
    return loops;
  }

  private static List<String> withPortCaveat(List<String> caveats, int udpPort) {
    String caveat =
        "The device is on UDP port %d. Other peers than Verbena will not reach it: they send only to 4791."
            .formatted(udpPort);
    return Stream.concat(caveats.stream(), Stream.of(caveat)).toList();
  }

  private static void bindAll(DeviceOptions options, IoMode io, List<RoceSocket> sockets)
      throws IOException {
    for (InetAddress address : options.addresses()) {
      bind(HostAddresses.find(address), options, io, sockets);
    }
    if (sockets.isEmpty() && !options.isLoopback()) {
      for (LocalAddress address : HostAddresses.ofDefaultInterface()) {
        bind(address, options, io, sockets);
      }
    }
    if (sockets.isEmpty()) {
      bindLoopback(options, io, sockets);
    }
  }

  private static void bindLoopback(DeviceOptions options, IoMode io, List<RoceSocket> sockets)
      throws IOException {
    BindException first = null;
    for (int host = 1; host <= LOOPBACK_ADDRESSES; host++) {
      InetAddress address = InetAddress.getByAddress(new byte[] {127, 0, 0, (byte) host});
      try {
        bind(HostAddresses.find(address), options, io, sockets);
        return;
      } catch (BindException e) {
        first = first == null ? e : first;
      }
    }
    throw requireNonNull(first);
  }

  private static void bind(
      LocalAddress address, DeviceOptions options, IoMode io, List<RoceSocket> sockets)
      throws IOException {
    int index = sockets.size();
    int port = index == 0 ? options.udpPort() : sockets.getFirst().udpPort();
    sockets.add(
        io == IoMode.NIO
            ? NioRoceSocket.open(address, index, port)
            : LinuxRoceSocket.open(address, index, port, io == IoMode.IO_URING));
  }
}
