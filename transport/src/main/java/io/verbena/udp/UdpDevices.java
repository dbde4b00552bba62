package io.verbena.udp;

import static java.util.Objects.requireNonNull;

import io.verbena.device.SoftDevice;
import io.verbena.host.HostLink;
import io.verbena.host.HostLinks;
import io.verbena.link.LocalAddress;
import io.verbena.link.RocePort;
import io.verbena.linux.ErrnoException;
import io.verbena.linux.Libc;
import io.verbena.loop.EventLoop;
import io.verbena.loop.IoModeSelector;
import io.verbena.loop.LoopReceiver;
import io.verbena.loop.PollSource;
import io.verbena.loop.PollSourceReceiver;
import io.verbena.reuseport.IdleDaemons;
import io.verbena.reuseport.PortGroup;
import io.verbena.verbs.DeviceOptions;
import io.verbena.verbs.IoMode;
import java.io.IOException;
import java.net.BindException;
import java.net.InetAddress;
import java.security.SecureRandom;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletionException;
import java.util.function.Function;
import java.util.stream.IntStream;

/** Opens devices on UDP sockets: chooses the I/O, the addresses and the port. */
public final class UdpDevices {
  private static final int LOOPBACK_ADDRESSES = 254;

  // A user who cannot have 4791 gets one of these, which are below Linux's ephemeral ports.
  private static final int FIRST_SUBSTITUTE = 20_000;
  private static final int SUBSTITUTES = 10_000;

  /** Gives a port its addresses. */
  private interface Binding {
    void bind(HostPort port) throws IOException;
  }

  private UdpDevices() {}

  public static SoftDevice open(DeviceOptions options) throws IOException {
    IoMode io = IoModeSelector.choose(options.io());
    try {
      return start(bind(io, options), options);
    } catch (ErrnoException e) {
      throw new IOException("Cannot open a device. " + e.getMessage(), e);
    }
  }

  static SoftDevice start(HostPort port, DeviceOptions options) throws IOException {
    List<SocketReceiver> receivers = SocketReceiver.of(port, options.eventLoops());
    return start(port, options, receivers, receivers);
  }

  /**
   * Opens a device on some interfaces. Each loop's thread also polls a source. {@code makeSources}
   * makes those, under the first engine's lock.
   */
  public static SoftDevice openWithSources(
      List<String> interfaces,
      DeviceOptions options,
      Function<HostPort, List<? extends PollSource>> makeSources)
      throws IOException {
    HostPort port =
        bindInterfaces(IoModeSelector.choose(Optional.of(IoMode.EPOLL)), options, interfaces);
    List<SocketReceiver> sockets = SocketReceiver.of(port, options.eventLoops());
    List<PollSourceReceiver> receivers = sockets.stream().map(PollSourceReceiver::new).toList();
    SoftDevice device = start(port, options, sockets, receivers);
    device.runLocked(
        () -> {
          Iterator<? extends PollSource> sources = makeSources.apply(port).iterator();
          receivers.forEach(receiver -> receiver.setPollSource(sources.next()));
        });
    return device;
  }

  /** The interface that options lead to if they name no address. Empty for loopback. */
  public static Optional<HostLink> interfaceFor(DeviceOptions options) throws IOException {
    HostLinks links = HostLinks.read();
    Optional<InetAddress> peer = options.reaching();
    return peer.isPresent()
        ? Optional.of(links.reaching(peer.get())).filter(link -> !peer.get().isLoopbackAddress())
        : links.outward().stream().findFirst();
  }

  private static HostPort bind(IoMode io, DeviceOptions options) throws IOException {
    List<InetAddress> given = options.addresses();
    if (!given.isEmpty()) {
      // A device on loopback alone has its address to itself, so that programs can find a free one.
      boolean shared =
          options.udpPort() == DeviceOptions.ROCE_V2_PORT
              && !given.stream().allMatch(InetAddress::isLoopbackAddress);
      return askingIdleDaemons(
          io,
          options,
          shared,
          port -> {
            for (InetAddress address : given) {
              port.bind(port.links().find(address));
            }
          });
    }
    Optional<HostLink> link = options.isLoopback() ? Optional.empty() : interfaceFor(options);
    return link.isPresent()
        ? bindInterfaces(io, options, List.of(link.get().name()))
        : bindOn(io, options, options.udpPort(), false, UdpDevices::bindLoopback);
  }

  /** While any of a user's programs is on the substitute port, later ones have to join it there. */
  private static HostPort bindInterfaces(IoMode io, DeviceOptions options, List<String> names)
      throws IOException {
    Binding binding =
        port -> {
          port.follow(names.getFirst());
          for (String name : names) {
            try {
              port.follow(name);
            } catch (PortInUseException _) {
              // The first interface decides the port. A program that needs this one is told.
            }
          }
        };
    if (io == IoMode.NIO || options.udpPort() != DeviceOptions.ROCE_V2_PORT) {
      return bindOn(io, options, options.udpPort(), false, binding);
    }
    int substitute = FIRST_SUBSTITUTE + Integer.remainderUnsigned(Libc.user(), SUBSTITUTES);
    try {
      return PortGroup.existsOn(substitute)
          ? bindOn(io, options, substitute, true, binding)
          : askingIdleDaemons(io, options, true, binding);
    } catch (PortInUseException _) {
      return bindOn(io, options, substitute, true, binding);
    }
  }

  private static HostPort askingIdleDaemons(
      IoMode io, DeviceOptions options, boolean shared, Binding binding) throws IOException {
    try {
      return bindOn(io, options, options.udpPort(), shared, binding);
    } catch (PortInUseException e) {
      if (options.udpPort() != DeviceOptions.ROCE_V2_PORT
          || !IoModeSelector.isSupportedLinux()
          || !IdleDaemons.askToLeave()) {
        throw e;
      }
      return bindOn(io, options, options.udpPort(), shared, binding);
    }
  }

  /**
   * Whether a device that is opened now would get UDP port 4791 on these addresses. It may block.
   */
  public static boolean canHaveStandardPort(List<LocalAddress> addresses) {
    try {
      askingIdleDaemons(
              IoMode.EPOLL,
              new DeviceOptions(),
              false,
              port -> {
                for (LocalAddress address : addresses) {
                  port.bind(address);
                }
              })
          .close();
      return true;
    } catch (IOException _) {
      return false;
    }
  }

  private static HostPort bindOn(
      IoMode io, DeviceOptions options, int udpPort, boolean shared, Binding binding)
      throws IOException {
    HostPort port = new HostPort(io, options, udpPort, shared);
    try {
      binding.bind(port);
      return port;
    } catch (IOException | RuntimeException e) {
      port.close();
      throw e;
    }
  }

  private static void bindLoopback(HostPort port) throws IOException {
    BindException first = null;
    for (int host = 1; host <= LOOPBACK_ADDRESSES; host++) {
      try {
        port.bind(port.links().find(InetAddress.getByAddress(new byte[] {127, 0, 0, (byte) host})));
        return;
      } catch (BindException e) {
        first = first == null ? e : first;
      }
    }
    throw requireNonNull(first);
  }

  private static SoftDevice start(
      HostPort host,
      DeviceOptions options,
      List<SocketReceiver> sockets,
      List<? extends LoopReceiver> receivers)
      throws IOException {
    boolean substitute = host.group() != null && host.udpPort() != DeviceOptions.ROCE_V2_PORT;
    // C programs cannot name a UDP port, so they reach each other on whichever their daemon has.
    RocePort port =
        host.open(
            substitute
                || (receivers.getFirst() instanceof PollSourceReceiver && options.udpPort() == 0));
    if (substitute) {
      port.addCaveat(
          "UDP port 4791 is held by a program that does not share it, such as another user's, or by the kernel's rdma_rxe (`ss -ulpn sport = :4791` names it). So this user's programs work among themselves, but no other host can connect to them.");
    } else if (port.udpPort() != DeviceOptions.ROCE_V2_PORT) {
      port.addCaveat(
          "The device is on UDP port %d. Other peers than Verbena will not reach it: they send only to 4791."
              .formatted(port.udpPort()));
    }
    try {
      SoftDevice device =
          new SoftDevice(
              port, loops(host, options, sockets, receivers), new SecureRandom(), options);
      device.runLocked(() -> host.start(device, sockets.getFirst()));
      return device;
    } catch (CompletionException e) {
      throw new IOException("Cannot start an event loop on " + port.io() + ": " + e.getCause(), e);
    }
  }

  private static List<EventLoop> loops(
      HostPort host,
      DeviceOptions options,
      List<SocketReceiver> sockets,
      List<? extends LoopReceiver> receivers) {
    String name =
        "verbena-"
            + host.port().gids().stream()
                .findFirst()
                .map(entry -> entry.address().getHostAddress())
                .orElse("device");
    IoMode io = host.port().io();
    long epoch = System.nanoTime();
    return IntStream.range(0, sockets.size())
        .mapToObj(
            loop ->
                new EventLoop(
                    loop == 0 ? name : name + "-" + loop,
                    io,
                    epoch,
                    receivers.get(loop),
                    new SocketTransmitter(host, options, sockets.get(loop).sorter)))
        .toList();
  }
}
