package io.verbena.cm;

import io.verbena.link.Route;
import io.verbena.packet.mad.IpCmHeader;
import io.verbena.packet.mad.Mad;
import io.verbena.verbs.Gid;
import java.net.InetSocketAddress;

/** The IP addresses and ports of a connection, as one end sees them. */
public record CmAddresses(Gid local, int localPort, Gid remote, int remotePort) {
  /**
   * The ends of a request. On Ethernet they are the packet's own addresses, unless the device sent
   * it to itself.
   */
  static CmAddresses ofRequest(Mad request, IpCmHeader header, Route back, int localPort) {
    int remotePort = request.get(header.sourcePort);
    if (back.lid() == 0 && !back.source().equals(back.destination())) {
      return new CmAddresses(back.source(), localPort, back.destination(), remotePort);
    }
    boolean ipv4 = request.get(header.ipVersion) == 4;
    return new CmAddresses(
        read(request.getBytes(header.destinationAddress), ipv4),
        localPort,
        read(request.getBytes(header.sourceAddress), ipv4),
        remotePort);
  }

  private static Gid read(byte[] field, boolean ipv4) {
    Gid gid = Gid.of(field);
    return ipv4 ? Gid.ofIpv4((int) gid.low()) : gid;
  }

  private static byte[] write(Gid gid) {
    return (gid.isIpv4() ? new Gid(0, gid.low() & 0xFFFF_FFFFL) : gid).toBytes();
  }

  void writeTo(Mad request, IpCmHeader header, byte[] privateData) {
    request
        .set(header.ipVersion, local.isIpv4() ? 4 : 6)
        .set(header.sourcePort, localPort)
        .set(header.sourceAddress, write(local))
        .set(header.destinationAddress, write(remote))
        .set(header.privateData, privateData);
  }

  public InetSocketAddress localAddress() {
    return new InetSocketAddress(local.toAddress(), localPort);
  }

  public InetSocketAddress remoteAddress() {
    return new InetSocketAddress(remote.toAddress(), remotePort);
  }

  String remoteName() {
    return remote.toAddress().getHostAddress() + " port " + remotePort;
  }
}
