package io.verbena.nic.backend;

import static io.verbena.linux.Libc.AF_INET;
import static io.verbena.linux.Libc.AF_INET6;

import io.verbena.nic.abi.RdmaCmStructs.Ipv4;
import io.verbena.nic.abi.RdmaCmStructs.Ipv6;
import java.lang.foreign.Arena;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;

/** Socket addresses as C has them. */
final class SockaddrCodec {
  private SockaddrCodec() {}

  static long write(InetAddress address, int port, Arena arena) {
    long into = Ipv6.STRUCT.allocate(arena);
    if (address instanceof Inet6Address ipv6) {
      Ipv6.FAMILY.set(into, AF_INET6);
      Ipv6.PORT.setBigEndian(into, port);
      Ipv6.ADDRESS.setBytes(into, address.getAddress());
      Ipv6.SCOPE.set(into, ipv6.isLinkLocalAddress() ? ipv6.getScopeId() : 0);
    } else {
      Ipv4.FAMILY.set(into, AF_INET);
      Ipv4.PORT.setBigEndian(into, port);
      Ipv4.ADDRESS.setBytes(into, address.getAddress());
    }
    return into;
  }

  static InetSocketAddress read(long from) {
    boolean ipv6 = Ipv6.FAMILY.get(from) == AF_INET6;
    try {
      return new InetSocketAddress(
          InetAddress.getByAddress((ipv6 ? Ipv6.ADDRESS : Ipv4.ADDRESS).getBytes(from)),
          (ipv6 ? Ipv6.PORT : Ipv4.PORT).getBigEndian(from));
    } catch (UnknownHostException e) {
      throw new AssertionError("4 or 16 bytes are always an address", e);
    }
  }
}
