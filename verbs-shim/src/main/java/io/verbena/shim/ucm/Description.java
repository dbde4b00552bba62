package io.verbena.shim.ucm;

import static io.verbena.shim.os.Errno.EINVAL;
import static java.util.Objects.requireNonNull;

import io.verbena.cm.Way;
import io.verbena.link.LocalPort;
import io.verbena.shim.abi.Codes;
import io.verbena.shim.abi.Ucm;
import io.verbena.shim.abi.Uverbs;
import io.verbena.shim.abi.Values;
import io.verbena.shim.adapter.Adapter;
import io.verbena.shim.os.Refused;
import io.verbena.verbs.AddressVector;
import io.verbena.verbs.Gid;
import io.verbena.verbs.QueuePairState;
import java.util.OptionalInt;
import org.jspecify.annotations.Nullable;

/** Answers librdmacm's questions about an identifier. What it does not have yet is null. */
record Description(
    Adapter adapter,
    Resolver resolver,
    boolean datagram,
    @Nullable IpEnd local,
    @Nullable IpEnd remote,
    @Nullable Way way,
    int trafficClass,
    boolean routed,
    @Nullable Exchange exchange,
    OptionalInt ackTimeout) {

  Values attributes(QueuePairState to) {
    Values into =
        Uverbs.QP_ATTR
            .create()
            .set("qp_state", Codes.of(to))
            .set("port_num", 1)
            .set("pkey_index", pkeyIndex());
    int common = Codes.QP_STATE | Codes.QP_PKEY_INDEX | Codes.QP_PORT;
    if (datagram) {
      return into.set("qp_attr_mask", common | Codes.QP_QKEY).set("qkey", Identifier.UDP_QKEY);
    }
    if (to == QueuePairState.INIT) {
      return into.set("qp_attr_mask", common | Codes.QP_ACCESS_FLAGS)
          .set("qp_access_flags", exchange instanceof Connection made ? made.accessFlags() : 0);
    }
    if (exchange instanceof Connection made
        && (to == QueuePairState.RTR || to == QueuePairState.RTS)) {
      return made.attributes(into, to, ackTimeout);
    }
    throw new Refused(
        EINVAL,
        "The identifier has no attributes for %s: it has none but for INIT until it connects.",
        to);
  }

  private int pkeyIndex() {
    return way == null ? resolver.defaultPkeyIndex() : way.pkeyIndex();
  }

  Values route() {
    Values route = Ucm.QUERY_ROUTE_RESP.create().set("ibdev_index", -1);
    if (local == null) {
      return route;
    }
    route.set("src_addr", local.toSockaddr(resolver.interfaceIndex()));
    LocalPort port = adapter.host().port();
    Gid source =
        way == null
            ? resolver.gidOf(local.ip())
            : port.gids().get(way.path().sourceGidIndex().orElseThrow()).gid();
    // As on Linux, being bound to loopback names no device, or libfabric would offer it to peers.
    if (source != null) {
      route
          .setBigEndian("node_guid", adapter.link().guid())
          .set("port_num", 1)
          .setBigEndian("ib_route[0].pkey", port.pkeys().get(pkeyIndex()))
          .set("ib_route[0].sgid", source.toBytes());
    }
    if (remote == null) {
      return route;
    }
    AddressVector path = requireNonNull(way).path();
    return route
        .set("dst_addr", remote.toSockaddr(resolver.interfaceIndex()))
        .set("num_paths", routed ? 1 : 0)
        .set("ib_route[0].dgid", path.destination().toBytes())
        .setBigEndian("ib_route[0].dlid", path.lid())
        .setBigEndian("ib_route[0].slid", port.lid() | path.pathBits())
        .set("ib_route[0].sl", path.serviceLevel())
        .set("ib_route[0].mtu", Codes.of(way.mtu()))
        .set("ib_route[0].rate", way.rate())
        .set("ib_route[0].hop_limit", path.hopLimit())
        .set("ib_route[0].traffic_class", trafficClass)
        .set(
            "ib_route[0].packet_life_time",
            way.packetLifeTime().orElse(Options.DEFAULT_ACK_TIMEOUT - 1))
        .set("ib_route[0].reversible", 1)
        .set("ib_route[0].numb_path", 1);
  }
}
