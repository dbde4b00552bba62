package io.verbena.host;

import io.verbena.linux.Libc;
import io.verbena.verbs.Gid;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** Reads the host's interfaces and its default route from rtnetlink. */
final class NetlinkLinks {
  private static final int RTM_GETLINK = 18;
  private static final int RTM_GETADDR = 22;
  private static final int IFINFOMSG = 16;
  private static final int IFADDRMSG = 8;

  private static final int IFF_UP = 0x1;
  private static final int IFF_LOOPBACK = 0x8;

  /** The carrier itself. IFF_RUNNING follows it up to a second later. */
  private static final int IFF_LOWER_UP = 0x10000;

  private static final int IFLA_ADDRESS = 1;
  private static final int IFLA_IFNAME = 3;
  private static final int IFLA_MTU = 4;
  private static final int IFLA_LINKINFO = 18;
  private static final int IFLA_INFO_SLAVE_KIND = 4;

  private static final int IFA_ADDRESS = 1;
  private static final int IFA_LOCAL = 2;
  private static final int IFA_F_DADFAILED = 0x08;
  private static final int IFA_F_TENTATIVE = 0x40;

  private record Address(int link, InetAddress address, int flags) {}

  private NetlinkLinks() {}

  static List<HostLink> read() {
    Map<Integer, List<Address>> addresses =
        Netlink.ask(RTM_GETADDR, Netlink.DUMP, Netlink.body().position(IFADDRMSG)).stream()
            .filter(body -> body.get(0) == Libc.AF_INET || body.get(0) == Libc.AF_INET6)
            .map(NetlinkLinks::addressOf)
            .filter(address -> (address.flags & IFA_F_DADFAILED) == 0)
            .collect(Collectors.groupingBy(Address::link));
    return Netlink.ask(RTM_GETLINK, Netlink.DUMP, Netlink.body().position(IFINFOMSG)).stream()
        .map(body -> linkOf(body, addresses.getOrDefault(body.getInt(4), List.of())))
        .toList();
  }

  /** On a point-to-point link, IFA_ADDRESS is the far end's. */
  private static Address addressOf(ByteBuffer body) {
    Netlink.Attributes attributes = Netlink.Attributes.of(body, IFADDRMSG);
    Gid gid = attributes.address(attributes.has(IFA_LOCAL) ? IFA_LOCAL : IFA_ADDRESS);
    return new Address(body.getInt(4), HostLink.scoped(gid, body.getInt(4)), body.get(2));
  }

  private static HostLink linkOf(ByteBuffer body, List<Address> addresses) {
    Netlink.Attributes attributes = Netlink.Attributes.of(body, IFINFOMSG);
    int flags = body.getInt(8);
    String master = attributes.nested(IFLA_LINKINFO).text(IFLA_INFO_SLAVE_KIND);
    HostLink.Kind kind =
        master.isEmpty() || master.equals("vrf") ? HostLink.Kind.ORDINARY : HostLink.Kind.PORT;
    HostLink.LinkState state =
        (flags & IFF_LOWER_UP) == 0 ? HostLink.LinkState.NO_CARRIER : HostLink.LinkState.UP;
    return new HostLink(
        attributes.text(IFLA_IFNAME),
        body.getInt(4),
        (flags & IFF_LOOPBACK) == 0 ? kind : HostLink.Kind.LOOPBACK,
        (flags & IFF_UP) == 0 ? HostLink.LinkState.DOWN : state,
        attributes.number(IFLA_MTU, 0),
        HostLinks.macOf(attributes.bytes(IFLA_ADDRESS)),
        addresses.stream().map(Address::address).distinct().toList(),
        addresses.stream()
            .filter(address -> (address.flags & IFA_F_TENTATIVE) != 0)
            .map(Address::address)
            .collect(Collectors.toUnmodifiableSet()));
  }
}
