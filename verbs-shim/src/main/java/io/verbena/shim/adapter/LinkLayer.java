package io.verbena.shim.adapter;

import io.verbena.linux.StructValue;
import io.verbena.mad.PortCounter;
import io.verbena.shim.abi.UverbsAbi;
import io.verbena.verbs.AddressVector;
import io.verbena.verbs.Gid;
import io.verbena.verbs.Mtu;
import io.verbena.verbs.Port;
import java.util.List;
import java.util.OptionalInt;

/** What programs see differently on RoCE and on InfiniBand. */
public sealed interface LinkLayer permits RoceLinkLayer, IbLinkLayer {
  /** That of the network interface, or of the fabric's node. */
  String name();

  long guid();

  /** An empty entry is all zeros. */
  List<Gid> gids();

  Port.State state();

  Mtu activeMtu();

  /** The engine's GID index on whose interface a group is joined. */
  OptionalInt gidIndexFor(Gid group);

  /** Reads a path whose members start with {@code attr}, and those of its GRH with {@code grh}. */
  AddressVector read(StructValue values, String attr, String grh);

  /** A path as an {@code ah_attr}. */
  StructValue describe(AddressVector path);

  static StructValue describe(AddressVector path, int sourceGidIndex) {
    return UverbsAbi.AH_ATTR
        .create()
        .set("grh.dgid", path.destination().toBytes())
        .set("grh.sgid_index", sourceGidIndex)
        .set("grh.hop_limit", path.hopLimit())
        .set("grh.flow_label", path.flowLabel())
        .set("grh.traffic_class", path.trafficClass())
        .set("dlid", path.lid())
        .set("sl", path.serviceLevel())
        .set("src_path_bits", path.pathBits())
        .set("is_global", path.isGlobal() ? 1 : 0)
        .set("port_num", 1);
  }

  long counter(PortCounter counter);

  /** Adds to the response of ibv_query_port. */
  StructValue describePort(StructValue response);

  /** Lists the files that are the link layer's own, for a device of that name. */
  void describeIn(SysfsContents.Listing files, String name);
}
