package io.verbena.shim.ucm;

import static io.verbena.linux.Errno.EINVAL;
import static java.util.Objects.requireNonNull;

import io.verbena.cm.ResolvedPath;
import io.verbena.link.LocalPort;
import io.verbena.link.UverbsCodes;
import io.verbena.linux.ErrnoException;
import io.verbena.linux.StructValue;
import io.verbena.shim.abi.UcmAbi;
import io.verbena.shim.abi.UverbsAbi;
import io.verbena.shim.adapter.LinkLayer;
import io.verbena.shim.adapter.RoceLinkLayer;
import io.verbena.verbs.AddressVector;
import io.verbena.verbs.Gid;
import io.verbena.verbs.QueuePairState;
import java.util.OptionalInt;
import org.jspecify.annotations.Nullable;

/**
 * Answers librdmacm's questions about an identifier. A part that the identifier lacks so far is
 * null.
 */
record UcmQueries(
    LocalPort port,
    AddressResolver resolver,
    boolean datagram,
    @Nullable IpEndpoint local,
    @Nullable IpEndpoint remote,
    @Nullable ResolvedPath resolved,
    int trafficClass,
    boolean routed,
    @Nullable UcmExchange exchange,
    OptionalInt ackTimeout) {

  StructValue attributes(QueuePairState to) {
    StructValue into =
        UverbsAbi.QP_ATTR
            .create()
            .set("qp_state", UverbsCodes.of(to))
            .set("port_num", 1)
            .set("pkey_index", pkeyIndex());
    int common = UverbsCodes.QP_STATE | UverbsCodes.QP_PKEY_INDEX | UverbsCodes.QP_PORT;
    if (datagram) {
      return into.set("qp_attr_mask", common | UverbsCodes.QP_QKEY).set("qkey", UcmId.UDP_QKEY);
    }
    if (to == QueuePairState.INIT) {
      return into.set("qp_attr_mask", common | UverbsCodes.QP_ACCESS_FLAGS)
          .set("qp_access_flags", exchange instanceof UcmConnection made ? made.accessFlags() : 0);
    }
    if (exchange instanceof UcmConnection made
        && (to == QueuePairState.RTR || to == QueuePairState.RTS)) {
      return made.attributes(into, to, ackTimeout);
    }
    throw new ErrnoException(
        EINVAL,
        "The identifier has no attributes for %s: it has none but for INIT until it connects.",
        to);
  }

  private int pkeyIndex() {
    return resolved == null ? resolver.defaultPkeyIndex() : resolved.pkeyIndex();
  }

  StructValue route() {
    StructValue route = UcmAbi.QUERY_ROUTE_RESP.create().set("ibdev_index", -1);
    if (local == null) {
      return route;
    }
    AddressVector from = resolved == null ? resolver.ownPath(local) : resolved.path();
    LinkLayer link = from == null ? null : resolver.linkOf(from);
    int scope = link instanceof RoceLinkLayer roce ? roce.interfaceIndex() : 0;
    route.set("src_addr", local.toSockaddr(scope));
    // As on Linux, being bound to loopback names no device, or libfabric would offer it to peers.
    if (from != null && link != null) {
      Gid source = port.gids().get(from.sourceGidIndex().orElseThrow()).gid();
      route
          .setBigEndian("node_guid", link.guid())
          .set("port_num", 1)
          .setBigEndian("ib_route[0].pkey", port.pkeys().get(pkeyIndex()))
          .set("ib_route[0].sgid", source.toBytes());
    }
    if (remote == null) {
      return route;
    }
    AddressVector path = requireNonNull(resolved).path();
    return route
        .set("dst_addr", remote.toSockaddr(scope))
        .set("num_paths", routed ? 1 : 0)
        .set("ib_route[0].dgid", path.destination().toBytes())
        .setBigEndian("ib_route[0].dlid", path.lid())
        .setBigEndian("ib_route[0].slid", port.lid() | path.pathBits())
        .set("ib_route[0].sl", path.serviceLevel())
        .set("ib_route[0].mtu", UverbsCodes.of(resolved.mtu()))
        .set("ib_route[0].rate", resolved.rate())
        .set("ib_route[0].hop_limit", path.hopLimit())
        .set("ib_route[0].traffic_class", trafficClass)
        .set(
            "ib_route[0].packet_life_time",
            resolved.packetLifeTime().orElse(UcmOptions.DEFAULT_ACK_TIMEOUT - 1))
        .set("ib_route[0].reversible", 1)
        .set("ib_route[0].numb_path", 1);
  }
}
