package io.verbena.shim.adapter;

import io.verbena.link.LocalAddress;
import io.verbena.udp.HostAddresses;
import java.io.IOException;
import java.net.InetAddress;
import java.net.NetworkInterface;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The network interface that the device is on, as it was when the daemon looked. */
public record HostInterface(String name, int index, long guid, List<LocalAddress> addresses) {
  /** The named interface; or for "" the default route's, else the only one, else loopback. */
  public static HostInterface find(String name) throws IOException {
    List<NetworkInterface> up = HostAddresses.interfaces();
    Optional<NetworkInterface> chosen =
        name.isEmpty()
            ? HostAddresses.defaultInterface()
                .or(() -> up.stream().filter(HostInterface::isLoopback).findFirst())
            : up.stream().filter(candidate -> candidate.getName().equals(name)).findFirst();
    if (chosen.isEmpty()) {
      throw new IOException(
          "%s. These are up, with an address: %s."
              .formatted(
                  name.isEmpty()
                      ? "There is no default route and no loopback, so name an interface"
                      : "The interface " + name + " is missing, down or without an address",
                  up.stream().map(NetworkInterface::getName).toList()));
    }
    NetworkInterface network = chosen.get();
    return new HostInterface(
        network.getName(),
        network.getIndex(),
        eui64(network.getHardwareAddress()),
        HostAddresses.allOf(network));
  }

  private static boolean isLoopback(NetworkInterface network) {
    return network.inetAddresses().anyMatch(InetAddress::isLoopbackAddress);
  }

  private static long eui64(byte @Nullable [] hardware) {
    long mac = hardware == null ? 0 : ByteBuffer.wrap(Arrays.copyOf(hardware, 8)).getLong();
    return ((mac & 0xFFFFFFL << 40) | 0xFFFEL << 24 | (mac >>> 16 & 0xFFFFFF)) ^ 2L << 56;
  }
}
