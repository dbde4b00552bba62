package io.verbena.host;

import io.verbena.linux.Libc;
import io.verbena.socket.IpFamily;
import io.verbena.verbs.Gid;
import java.nio.ByteBuffer;
import java.util.Comparator;
import java.util.Optional;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * The route that Linux takes to an address.
 *
 * @param source the address that a socket would get there if it were bound to none
 * @param mtu 0 if the route has none of its own, and so for the hop limit
 * @param local whether the address is this host's
 * @param gateway whether it leads through a router
 * @param multipath whether it has several next hops
 */
public record HostRoute(
    int interfaceIndex,
    @Nullable Gid source,
    int mtu,
    int hopLimit,
    boolean local,
    boolean gateway,
    boolean multipath) {
  private static final int RTM_GETROUTE = 26;
  private static final int RTMSG = 12;
  private static final int PREFIX_IN_RTMSG = 1;
  private static final int TABLE_IN_RTMSG = 4;
  private static final int TYPE_IN_RTMSG = 7;
  private static final byte RT_TABLE_MAIN = (byte) 254;
  private static final int RTN_UNICAST = 1;
  private static final int RTN_LOCAL = 2;

  /**
   * Asks for the table's own entry, and so fails where IPv4 would take a peer to be on the link.
   */
  private static final int RTM_F_FIB_MATCH = 0x2000;

  private static final int RTA_DST = 1;
  private static final int RTA_SRC = 2;
  private static final int RTA_OIF = 4;
  private static final int RTA_GATEWAY = 5;
  private static final int RTA_PRIORITY = 6;
  private static final int RTA_PREFSRC = 7;
  private static final int RTA_METRICS = 8;
  private static final int RTA_MULTIPATH = 9;
  private static final int RTAX_MTU = 2;
  private static final int RTAX_HOPLIMIT = 10;

  /** Empty if there is none. With an interface other than 0, packets are taken to leave by it. */
  public static Optional<HostRoute> find(
      @Nullable Gid source, Gid destination, int interfaceIndex) {
    return ask(source, destination, interfaceIndex, 0);
  }

  /** The entry of the routing table that {@link #find} follows. */
  public static Optional<HostRoute> entry(
      @Nullable Gid source, Gid destination, int interfaceIndex) {
    return ask(source, destination, interfaceIndex, RTM_F_FIB_MATCH);
  }

  private static Optional<HostRoute> ask(
      @Nullable Gid source, Gid destination, int interfaceIndex, int flags) {
    byte bits = (byte) (destination.isIpv4() ? 32 : 128);
    ByteBuffer question =
        Netlink.body()
            .put((byte) IpFamily.of(destination).domain())
            .put(bits)
            .put(source == null ? 0 : bits);
    Netlink.put(question.position(RTMSG - Integer.BYTES).putInt(flags), RTA_DST, destination);
    if (source != null) {
      Netlink.put(question, RTA_SRC, source);
    }
    question.putShort((short) 8).putShort((short) RTA_OIF).putInt(interfaceIndex);
    return Netlink.ask(RTM_GETROUTE, 0, question).stream()
        .filter(
            body -> body.get(TYPE_IN_RTMSG) == RTN_UNICAST || body.get(TYPE_IN_RTMSG) == RTN_LOCAL)
        .findFirst()
        .map(HostRoute::of);
  }

  private static HostRoute of(ByteBuffer body) {
    Netlink.Attributes attributes = Netlink.Attributes.of(body, RTMSG);
    Netlink.Attributes metrics = attributes.nested(RTA_METRICS);
    return new HostRoute(
        attributes.number(RTA_OIF, 0),
        attributes.has(RTA_PREFSRC) ? attributes.address(RTA_PREFSRC) : null,
        metrics.number(RTAX_MTU, 0),
        metrics.number(RTAX_HOPLIMIT, 0),
        body.get(TYPE_IN_RTMSG) == RTN_LOCAL,
        attributes.has(RTA_GATEWAY),
        attributes.has(RTA_MULTIPATH));
  }

  /** The interface of the main table's best default route, IPv4's before IPv6's; or 0. */
  static int defaultInterface() {
    return IntStream.of(Libc.AF_INET, Libc.AF_INET6)
        .mapToObj(
            family ->
                Netlink.ask(
                    RTM_GETROUTE,
                    Netlink.DUMP,
                    Netlink.body().put((byte) family).position(RTMSG),
                    body -> body.get(0) == family && isDefault(body)))
        .flatMap(
            routes ->
                routes.stream()
                    .map(body -> Netlink.Attributes.of(body, RTMSG))
                    .min(
                        Comparator.comparingLong(
                            route -> Integer.toUnsignedLong(route.number(RTA_PRIORITY, 0))))
                    .stream())
        .mapToInt(HostRoute::firstInterface)
        .findFirst()
        .orElse(0);
  }

  private static boolean isDefault(ByteBuffer body) {
    return body.get(PREFIX_IN_RTMSG) == 0
        && body.get(TABLE_IN_RTMSG) == RT_TABLE_MAIN
        && body.get(TYPE_IN_RTMSG) == RTN_UNICAST;
  }

  private static int firstInterface(Netlink.Attributes route) {
    ByteBuffer nextHops = route.byType().get(RTA_MULTIPATH);
    return route.number(RTA_OIF, nextHops == null ? 0 : nextHops.getInt(4));
  }
}
