package io.verbena.sm.umad;

import io.verbena.linux.StructValue;
import io.verbena.linux.UmadAbi;
import io.verbena.packet.mad.Mad;
import io.verbena.sm.port.MadPeer;
import java.nio.ByteBuffer;

/** Translates the kernel's {@code ib_user_mad_hdr}, which precedes each MAD. */
final class UmadHeader {
  static final int LENGTH = UmadAbi.HEADER.size();

  /** Nearly every MAD of a sweep has this one. */
  private static final byte[] DIRECTED = encode(MadPeer.DIRECTED);

  private UmadHeader() {}

  /** The caller must not change the result. */
  static byte[] addressedTo(MadPeer to) {
    return to.equals(MadPeer.DIRECTED) ? DIRECTED : encode(to);
  }

  private static byte[] encode(MadPeer to) {
    StructValue header = UmadAbi.HEADER.create();
    header.setBigEndian("qpn", to.queuePair()).setBigEndian("lid", to.lid());
    header.setBigEndian("qkey", to.queuePair() == 0 ? 0 : Mad.GSI_QKEY);
    header.set("sl", to.sl()).set("path_bits", to.pathBits()).set("pkey_index", to.pkeyIndex());
    MadPeer.Global global = to.global();
    if (global != null) {
      byte[] gid = ByteBuffer.allocate(16).putLong(global.prefix()).putLong(global.guid()).array();
      header.set("grh_present", 1).set("gid", gid).set("gid_index", global.gidIndex());
      header.set("hop_limit", 0xFF).set("traffic_class", global.trafficClass());
      header.setBigEndian("flow_label", global.flowLabel());
    }
    return header.toBytes();
  }

  static MadPeer source(StructValue header) {

    ByteBuffer gid = ByteBuffer.wrap(header.getBytes("gid"));
    return new MadPeer(
        (int) header.getBigEndian("lid"),
        (int) header.getBigEndian("qpn"),
        header.getInt("sl"),
        header.getInt("path_bits"),
        header.getInt("pkey_index"),
        header.get("grh_present") == 0
            ? null
            : new MadPeer.Global(
                gid.getLong(),
                gid.getLong(),
                header.getInt("gid_index"),
                header.getInt("traffic_class"),
                (int) header.getBigEndian("flow_label")));
  }
}
