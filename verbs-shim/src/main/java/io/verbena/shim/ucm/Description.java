package io.verbena.shim.ucm;

import static io.verbena.shim.os.Errno.EINVAL;
import static java.util.Objects.requireNonNull;

import io.verbena.shim.abi.Codes;
import io.verbena.shim.abi.Ucm;
import io.verbena.shim.abi.Uverbs;
import io.verbena.shim.abi.Values;
import io.verbena.shim.adapter.Adapter;
import io.verbena.shim.adapter.RoceLayer;
import io.verbena.shim.os.Refused;
import io.verbena.verbs.AddressVector;
import io.verbena.verbs.QueuePairState;
import java.util.OptionalInt;
import org.jspecify.annotations.Nullable;

/** Answers librdmacm's questions about an identifier. What it does not have yet is null. */
record Description(
    Adapter adapter,
    boolean datagram,
    @Nullable IpEnd local,
    @Nullable IpEnd remote,
    @Nullable AddressVector path,
    boolean routed,
    @Nullable Exchange exchange,
    OptionalInt ackTimeout) {

  Values attributes(QueuePairState to) {
    Values into = Uverbs.QP_ATTR.create().set("qp_state", Codes.of(to)).set("port_num", 1);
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

  Values route() {
    int scope = ((RoceLayer) adapter.link()).attachment().index();
    Values route = Ucm.QUERY_ROUTE_RESP.create().set("ibdev_index", -1);
    if (local != null) {
      route.set("src_addr", local.toSockaddr(scope));
    }
    // As on Linux, being bound to loopback names no device, or libfabric would offer it to peers.
    if (local != null && (remote != null || ((RoceLayer) adapter.link()).table().has(local.ip()))) {
      route
          .setBigEndian("node_guid", ((RoceLayer) adapter.link()).attachment().guid())
          .set("port_num", 1)
          .set("ib_route[0].pkey", 0xFFFF)
          .set("ib_route[0].sgid", local.ip().toBytes());
    }
    if (remote == null) {
      return route;
    }
    AddressVector way = requireNonNull(path);
    return route
        .set("dst_addr", remote.toSockaddr(scope))
        .set("num_paths", routed ? 1 : 0)
        .set("ib_route[0].sgid", ((RoceLayer) adapter.link()).table().sourceOf(way).toBytes())
        .set("ib_route[0].dgid", way.destination().toBytes())
        .set("ib_route[0].mtu", Codes.of(adapter.host().port().activeMtu()))
        .set("ib_route[0].hop_limit", way.hopLimit())
        .set("ib_route[0].traffic_class", way.trafficClass())
        .set("ib_route[0].packet_life_time", Options.DEFAULT_ACK_TIMEOUT - 1)
        .set("ib_route[0].reversible", 1)
        .set("ib_route[0].numb_path", 1);
  }
}
