package io.verbena.cli;

import io.verbena.cli.observe.RecorderAndMetrics;
import io.verbena.verbs.Device;
import io.verbena.verbs.DeviceOptions;
import io.verbena.verbs.GidEntry;
import io.verbena.verbs.IoMode;
import java.io.IOException;
import java.net.BindException;
import java.net.DatagramSocket;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.NetworkInterface;
import java.net.SocketException;
import java.net.UnknownHostException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;

/** Opens a command's devices, and closes them at its end or on a signal, so that peers are told. */
final class OpenDevices implements AutoCloseable {
  private static final int ANY_PORT = 0;
  private static volatile boolean shuttingDown;

  private final PerfNetworkOptions network;
  private final RecorderAndMetrics observer;
  private final Consumer<String> warnings;
  private final Set<String> warned = new HashSet<>();
  private final List<Device> devices = new CopyOnWriteArrayList<>();
  private final Thread onSignal;

  OpenDevices(PerfNetworkOptions network, RecorderAndMetrics observer, Consumer<String> warnings) {
    this.observer = observer;
    this.network = network;
    this.warnings = warnings;
    onSignal =
        new Thread(
            () -> {
              shuttingDown = true;
              devices.forEach(Device::close);
              observer.close();
            });
    Runtime.getRuntime().addShutdownHook(onSignal);
  }

  static boolean isShuttingDown() {
    return shuttingDown;
  }

  static InetAddress resolve(String host) throws IOException {
    try {
      return InetAddress.getByName(host);
    } catch (UnknownHostException e) {
      throw new IOException(
          "Cannot resolve '" + host + "': check the name, or give an address.", e);
    }
  }

  /** An adapter of the soft fabric. */
  Device forNode(String name) throws IOException {

    return open(new DeviceOptions().node(name));
  }

  Device forListener() throws IOException {
    if (network.node != null) {
      return forNode(network.node);
    }
    List<InetAddress> addresses = chosenAddresses();
    if (isHardware(addresses)) {
      return openAs(asked(addresses));
    }
    if (addresses.isEmpty()) {
      addresses = Device.usableAddresses().stream().map(GidEntry::address).toList();
    }
    if (addresses.isEmpty()) {
      throw new IOException("This host has no usable address: bring an interface up.");
    }
    return open(on(addresses).udpPort(network.udpPort));
  }

  Device forClientOf(InetAddress host) throws IOException {
    List<InetAddress> chosen = chosenAddresses();
    if (!network.device.equals(DeviceOptions.AUTOMATIC) && isHardware(chosen)) {
      return openAs(asked(chosen));
    }
    DeviceOptions options = asked(chosen).reaching(host);
    if (Device.choose(options).isHardware()) {
      return openAs(options);
    }
    if (host.isLoopbackAddress() || NetworkInterface.getByInetAddress(host) != null) {
      // The port is the listener's, even if that has not started yet.
      return open(options.udpPort(ANY_PORT));
    }
    try {
      return open(options.udpPort(network.udpPort));
    } catch (BindException taken) {
      return open(options.udpPort(ANY_PORT));
    }
  }

  /** One of the two ends of a run within this process. */
  Device forOwnEnd() throws IOException {
    List<InetAddress> chosen = chosenAddresses();
    if (!(chosen.isEmpty() && network.device.equals(DeviceOptions.AUTOMATIC))
        && isHardware(chosen)) {
      return openAs(asked(chosen));
    }
    try {
      return open(
          (chosen.isEmpty() ? new DeviceOptions().loopback() : on(chosen))
              .udpPort(network.udpPort));
    } catch (BindException taken) {
      // Some systems have no loopback address but 127.0.0.1.
      return open(
          on(chosen.isEmpty() ? List.of(InetAddress.getLoopbackAddress()) : chosen)
              .udpPort(ANY_PORT));
    }
  }

  /** Makes this the device that {@code --record} and {@code --metrics} are about. */
  Device observed(Device device, String name) {
    observer.watch(device, name);
    return device;
  }

  /** What the command line asks for, before any way round a port that is taken. */
  private DeviceOptions asked(List<InetAddress> addresses) {
    DeviceOptions options = addresses.isEmpty() ? new DeviceOptions() : on(addresses);
    return network.apply(options.device(network.device).udpPort(network.udpPort));
  }

  private boolean isHardware(List<InetAddress> addresses) throws IOException {
    return Device.choose(asked(addresses)).isHardware();
  }

  private List<InetAddress> chosenAddresses() throws IOException {
    List<InetAddress> addresses = new ArrayList<>();
    for (String address : network.addresses) {
      addresses.add(resolve(address));
    }
    return addresses;
  }

  /** Connecting a UDP socket asks the routing table, and sends nothing. */
  static InetAddress sourceFor(InetAddress host) throws IOException {
    try (DatagramSocket socket = new DatagramSocket()) {
      socket.connect(new InetSocketAddress(host, DeviceOptions.ROCE_V2_PORT));
      return socket.getLocalAddress();
    } catch (SocketException e) {
      throw new IOException(
          "There is no route to %s: %s.".formatted(host.getHostAddress(), e.getMessage()), e);
    }
  }

  static DeviceOptions on(List<InetAddress> addresses) {
    return new DeviceOptions()
        .address(addresses.getFirst(), addresses.stream().skip(1).toArray(InetAddress[]::new));
  }

  private Device open(DeviceOptions options) throws IOException {
    return openAs(network.apply(options).device(DeviceOptions.SOFTWARE));
  }

  private Device openAs(DeviceOptions options) throws IOException {
    Device device = Device.open(options);
    devices.add(device);
    // A port of the system's choosing is for an end that only other Verbenas talk to.
    boolean quiet =
        options.udpPort() != device.port().udpPort() && device.port().io() != IoMode.NIO;
    device.port().caveats().stream()
        .filter(caveat -> !quiet && warned.add(caveat))
        .forEach(warnings);
    return device;
  }

  @Override
  public void close() {
    if (!shuttingDown) {
      Runtime.getRuntime().removeShutdownHook(onSignal);
      devices.reversed().forEach(Device::close);
    }
  }
}
