package io.verbena.netty;

import io.verbena.verbs.Device;
import io.verbena.verbs.DeviceOptions;
import io.verbena.verbs.GidEntry;
import java.io.IOException;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.channels.DatagramChannel;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The devices of channels that were given none. Each is opened when first needed, and lasts as long
 * as the process. Opening takes a while, so it has a thread of its own.
 */
final class DefaultDevices {
  private static final Executor OPENER =
      task -> Thread.ofVirtual().name("verbena-open").start(task);
  private static final List<Device> OPEN = new ArrayList<>();
  private static @Nullable Device usual;

  private DefaultDevices() {}

  /**
   * The device for a local address. That of {@link Device#open()} stands for the wildcard and
   * loopback.
   */
  static CompletableFuture<Device> owning(InetAddress local) {
    return async(() -> openOwning(local));
  }

  /** The device on the interface by which the host reaches a peer. */
  static CompletableFuture<Device> reaching(InetSocketAddress peer) {
    return async(() -> isThisHost(peer.getAddress()) ? usual() : openOwning(sourceFor(peer)));
  }

  private static CompletableFuture<Device> async(Callable<Device> open) {
    CompletableFuture<Device> future = new CompletableFuture<>();
    OPENER.execute(
        () -> {
          try {
            future.complete(open.call());
          } catch (Exception | Error e) {
            future.completeExceptionally(e);
          }
        });
    return future;
  }

  /** Connecting a UDP socket asks the host's routes, and sends nothing. */
  private static InetAddress sourceFor(InetSocketAddress peer) throws IOException {
    try (DatagramChannel probe = DatagramChannel.open()) {
      probe.connect(new InetSocketAddress(peer.getAddress(), DeviceOptions.ROCE_V2_PORT));
      return ((InetSocketAddress) probe.getLocalAddress()).getAddress();
    }
  }

  private static synchronized Device usual() throws IOException {
    if (usual == null) {
      usual = Device.open();
      OPEN.add(usual);
    }
    return usual;
  }

  private static synchronized Device openOwning(InetAddress local) throws IOException {
    Device first = usual();
    if (serves(first, local)) {
      return first;
    }
    for (Device device : OPEN) {
      if (owns(device, asIpv4(local))) {
        return device;
      }
    }
    OPEN.add(Device.open(new DeviceOptions().address(asIpv4(local))));
    return OPEN.getLast();
  }

  static boolean isThisHost(InetAddress address) {
    return address.isLoopbackAddress() || address.isAnyLocalAddress();
  }

  static boolean owns(Device device, InetAddress address) {
    return addressesOf(device).anyMatch(address::equals);
  }

  /** Whether a device can be bound to an address. One on a network also stands in for loopback. */
  static boolean serves(Device device, InetAddress local) {
    return local.isAnyLocalAddress()
        || owns(device, local)
        || (local.isLoopbackAddress() && (!isOnLoopback(device) || owns(device, asIpv4(local))));
  }

  /** Where a device has to send so as to reach {@code remote}, which may be a name of this host. */
  static InetSocketAddress destination(Device device, InetSocketAddress remote) {
    InetAddress address = remote.getAddress();
    if (address == null || !isThisHost(address)) {
      return remote;
    }
    if (isOnLoopback(device)) {
      return owns(device, address)
          ? remote
          : new InetSocketAddress(asIpv4(address), remote.getPort());
    }
    InetAddress own =
        addressesOf(device)
            .min(
                Comparator.comparing(InetAddress::isLinkLocalAddress)
                    .thenComparing(one -> !(one instanceof Inet4Address)))
            .orElse(address);
    return new InetSocketAddress(own, remote.getPort());
  }

  /** Whether something that is bound to {@code local} is open to a peer. */
  static boolean admits(Device device, InetAddress local, InetAddress peer) {
    return !local.isLoopbackAddress() || peer.isLoopbackAddress() || owns(device, peer);
  }

  /**
   * Devices on loopback have IPv4 addresses, so this host's other names mean the first of those.
   */
  private static InetAddress asIpv4(InetAddress address) {
    boolean plain =
        !isThisHost(address) || (address instanceof Inet4Address && address.isLoopbackAddress());
    return plain ? address : InetAddress.ofLiteral("127.0.0.1");
  }

  private static boolean isOnLoopback(Device device) {
    return addressesOf(device).anyMatch(InetAddress::isLoopbackAddress);
  }

  private static Stream<InetAddress> addressesOf(Device device) {
    return device.port().gids().stream().map(GidEntry::address);
  }
}
