package io.verbena.shim.umad;

import io.verbena.linux.StructValue;
import io.verbena.linux.UmadAbi;
import io.verbena.mad.RawMadAgent;
import io.verbena.verbs.AddressVector;
import io.verbena.verbs.Gid;
import io.verbena.verbs.QueuePair;

/** Reads and writes the peer's address in the umad header that precedes a MAD. */
final class UmadAddressCodec {
  private UmadAddressCodec() {}

  static RawMadAgent.Peer read(StructValue header) {
    AddressVector path = AddressVector.toLid((int) header.getBigEndian("lid"));
    if (header.get("grh_present") != 0) {
      path =
          AddressVector.to(Gid.of(header.getBytes("gid")))
              .withLid(path.lid())
              .withSourceGidIndex(header.getInt("gid_index"))
              .withHopLimit(header.getInt("hop_limit"))
              .withTrafficClass(header.getInt("traffic_class"));
    }
    // Hardware takes the bits that fit, and programs leave others set.
    return new RawMadAgent.Peer(
        path.withServiceLevel(header.getInt("sl") & 0xF)
            .withPathBits(header.getInt("path_bits") & 0x7F),
        (int) header.getBigEndian("qpn") & QueuePair.MULTICAST,
        header.getInt("pkey_index"));
  }

  static StructValue describe(RawMadAgent.Peer peer) {
    AddressVector path = peer.path();
    StructValue header =
        UmadAbi.HEADER
            .create()
            .setBigEndian("qpn", peer.queuePair())
            .setBigEndian("lid", path.lid())
            .set("sl", path.serviceLevel())
            .set("path_bits", path.pathBits())
            .set("pkey_index", peer.pkeyIndex());
    return !path.isGlobal()
        ? header
        : header
            .set("grh_present", 1)
            .set("gid_index", path.sourceGidIndex().orElse(0))
            .set("hop_limit", path.hopLimit())
            .set("traffic_class", path.trafficClass())
            .set("gid", path.destination().toBytes());
  }
}
