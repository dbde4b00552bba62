package io.verbena.shim.ucm;

import static io.verbena.linux.Errno.EAFNOSUPPORT;
import static io.verbena.linux.Errno.EINVAL;

import io.verbena.linux.ErrnoException;
import io.verbena.linux.StructValue;
import io.verbena.verbs.Gid;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import org.jspecify.annotations.Nullable;

/**
 * An IP address, which may be a wildcard, and a port.
 *
 * @param scope the interface that a program has named with a link-local address, or 0
 */
record IpEndpoint(Gid ip, int port, int scope) {
  private static final int AF_INET = 2;
  private static final int AF_INET6 = 10;
  private static final int SOCKADDR_BYTES = 28;

  IpEndpoint(Gid ip, int port) {
    this(ip, port, 0);
  }

  /** Reads a sockaddr, or returns null if it has no family. */
  static @Nullable IpEndpoint read(StructValue command, String member) {
    int family = command.getInt(member + ".sin6_family");
    ByteBuffer bytes = ByteBuffer.wrap(command.getBytes(member));
    int port = Short.toUnsignedInt(bytes.getShort(2));
    return switch (family) {
      case 0 -> null;
      case AF_INET -> new IpEndpoint(Gid.ofIpv4(bytes.getInt(4)), port);
      case AF_INET6 ->
          new IpEndpoint(
              new Gid(bytes.getLong(8), bytes.getLong(16)),
              port,
              bytes.order(ByteOrder.nativeOrder()).getInt(24));
      default ->
          throw new ErrnoException(
              EAFNOSUPPORT, "The address family is %d. Use AF_INET or AF_INET6.", family);
    };
  }

  static IpEndpoint require(StructValue command, String member) {
    IpEndpoint end = read(command, member);
    if (end == null) {
      throw new ErrnoException(EINVAL, "The address has no family. Use AF_INET or AF_INET6.");
    }
    return end;
  }

  /** The wildcard of an address's family, with no port. */
  static IpEndpoint anyLike(Gid ip) {
    return new IpEndpoint(ip.isIpv4() ? Gid.ofIpv4(0) : new Gid(0, 0), 0);
  }

  static Gid loopbackLike(Gid ip) {
    return ip.isIpv4() ? Gid.ofIpv4(0x7F000001) : new Gid(0, 1);
  }

  boolean isAny() {
    return ip.toAddress().isAnyLocalAddress();
  }

  byte[] toSockaddr(int interfaceIndex) {
    ByteBuffer bytes = ByteBuffer.allocate(SOCKADDR_BYTES).putShort(2, (short) port);
    if (ip.isIpv4()) {
      bytes.putInt(4, (int) ip.low());
    } else {
      bytes.put(8, ip.toBytes());
    }
    return bytes
        .order(ByteOrder.nativeOrder())
        .putShort(0, (short) (ip.isIpv4() ? AF_INET : AF_INET6))
        .putInt(24, !ip.isIpv4() && ip.toAddress().isLinkLocalAddress() ? interfaceIndex : 0)
        .array();
  }

  @Override
  public String toString() {
    return ip.toAddress().getHostAddress() + " port " + port;
  }
}
