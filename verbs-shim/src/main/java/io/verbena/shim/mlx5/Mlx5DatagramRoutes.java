package io.verbena.shim.mlx5;

import io.verbena.link.Route;
import io.verbena.linux.StructValue;
import io.verbena.nic.prm.Mlx5Segments.DatagramSegment;
import io.verbena.shim.abi.UverbsAbi;
import io.verbena.shim.adapter.LinkLayer;
import io.verbena.shim.adapter.RoceLinkLayer;
import io.verbena.shim.ring.WqeNames;
import io.verbena.timer.Timers;
import io.verbena.verbs.AddressVector;
import io.verbena.verbs.Gid;
import java.util.HashMap;
import java.util.Map;

/** The routes of the address vectors that datagrams' WQEs hold. The latest are remembered. */
final class Mlx5DatagramRoutes {
  private static final int MOST_REMEMBERED = 1024;
  private static final long REMEMBERED_NANOS = 1_000_000_000;
  private static final int HAS_GRH = 1 << 30;

  /** A vector without its Q_Key and queue pair. */
  private record Vector(
      int level, int pathBits, int lid, int trafficClass, int hopLimit, int global, Gid gid) {}

  private final LinkLayer link;
  private final Map<Vector, Route> routes = new HashMap<>();

  private final Timers timers;
  private long forgottenAt;

  Mlx5DatagramRoutes(LinkLayer link, Timers timers) {
    this.link = link;
    this.timers = timers;
  }

  /** The host's addresses and routes change, and a vector says nothing of that. */
  void forget() {
    routes.clear();
    forgottenAt = timers.now();
  }

  /** Throws what ibv_create_ah would. */
  Route find(long address, boolean extended, WqeNames names) {
    Vector vector =
        new Vector(
            DatagramSegment.STAT_RATE_SL.getInt(address) & 0xF,
            DatagramSegment.FL_MLID.getInt(address) & 0x7F,
            DatagramSegment.RLID.getBigEndian(address),
            extended ? DatagramSegment.TCLASS.getInt(address) : 0,
            extended ? DatagramSegment.HOP_LIMIT.getInt(address) : 0,
            extended ? DatagramSegment.GRH_GID_FL.getBigEndian(address) : 0,
            extended ? Gid.of(DatagramSegment.RGID.getBytes(address)) : Gid.ZERO);
    if (routes.size() == MOST_REMEMBERED || timers.now() - forgottenAt > REMEMBERED_NANOS) {
      forget();
    }
    return routes.computeIfAbsent(vector, _ -> names.route(pathOf(vector, extended)));
  }

  /** On Ethernet every vector has a GID, and the bit that says so is reserved. */
  private AddressVector pathOf(Vector vector, boolean extended) {
    boolean global = extended && (link instanceof RoceLinkLayer || (vector.global & HAS_GRH) != 0);
    StructValue attributes =
        UverbsAbi.AH_ATTR
            .create()
            .set("port_num", 1)
            .set("dlid", vector.lid)
            .set("sl", vector.level)
            .set("src_path_bits", vector.pathBits)
            .set("is_global", global ? 1 : 0)
            .set("grh.dgid", vector.gid.toBytes())
            .set("grh.sgid_index", vector.global >>> 20 & 0xFF)
            .set("grh.flow_label", vector.global & 0xFFFFF)
            .set("grh.hop_limit", vector.hopLimit)
            .set("grh.traffic_class", vector.trafficClass);
    return link.read(attributes, "", "grh.");
  }
}
