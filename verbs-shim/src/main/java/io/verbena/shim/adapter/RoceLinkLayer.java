package io.verbena.shim.adapter;

import static io.verbena.linux.Errno.EINVAL;

import io.verbena.linux.ErrnoException;
import io.verbena.linux.StructValue;
import io.verbena.mad.PortCounter;
import io.verbena.verbs.AddressVector;
import io.verbena.verbs.Counter;
import io.verbena.verbs.Gid;
import java.util.List;
import java.util.function.ToLongFunction;

/** A RoCEv2 port on a network interface, which is always active. */
public final class RoceLinkLayer implements LinkLayer {
  private static final int HAS_CM = 1 << 16;

  private static final int LINK_UP = 5;
  private static final int ETHERNET = 2;
  private static final int GRH_REQUIRED = 1;

  private final HostInterface attachment;
  private final GidTable table;
  private final ToLongFunction<Counter> counters;

  public RoceLinkLayer(HostInterface attachment, ToLongFunction<Counter> counters) {
    this.attachment = attachment;
    this.table = new GidTable(attachment);
    this.counters = counters;
  }

  public HostInterface attachment() {
    return attachment;
  }

  public GidTable table() {
    return table;
  }

  @Override
  public String name() {
    return attachment.name();
  }

  @Override
  public long guid() {
    return attachment.guid();
  }

  @Override
  public List<Gid> gids() {
    return table.gids();
  }

  @Override
  public AddressVector read(StructValue values, String attr, String grh) {
    values.getWithin(attr + "port_num", 1, 1);
    if (values.get(attr + "is_global") == 0) {
      throw new ErrnoException(
          EINVAL,
          "RoCE has no LIDs, so the address needs is_global and a GID. Give the program a GID index (often -g 1 or -x 1): %s.",
          table);
    }
    Gid destination = Gid.of(values.getBytes(grh + "dgid"));
    if (destination.toAddress().isAnyLocalAddress()) {
      throw new ErrnoException(EINVAL, "dgid is all zeros. Did the peer send its GID?");
    }
    return table
        .path(values.getInt(grh + "sgid_index"), destination)
        .withHopLimit(values.getInt(grh + "hop_limit"))
        .withFlowLabel(values.getInt(grh + "flow_label") & 0xFFFFF)
        .withTrafficClass(values.getInt(grh + "traffic_class"));
  }

  @Override
  public StructValue describe(AddressVector path) {
    return LinkLayer.describe(path, gids().indexOf(table.sourceOf(path)));
  }

  @Override
  public StructValue describePort(StructValue response) {
    return response
        .set("port_cap_flags", HAS_CM)
        .set("gid_tbl_len", table.length())
        .set("max_vl_num", 1)
        .set("active_width", 1)
        .set("phys_state", LINK_UP)
        .set("link_layer", ETHERNET)
        .set("flags", GRH_REQUIRED);
  }

  @Override
  public long counter(PortCounter counter) {
    return counter.sum(counters);
  }

  @Override
  public void describeIn(SysfsContents.Listing files) {
    files.add(SysfsContents.DEVICE, "node_desc", "Verbena", "parent", name());
    files.add(SysfsContents.DEVICE + "device/net/", name() + "/", "");
    files.add(SysfsContents.PORT, "link_layer", "Ethernet", "rate", "10 Gb/sec (1X QDR)");
    List<Gid> gids = gids();
    for (int index = 0; index < gids.size(); index++) {
      files.add(
          SysfsContents.PORT + "gid_attrs/", "types/" + index, "RoCE v2", "ndevs/" + index, name());
    }
    files.add(SysfsContents.PORT, "gid_attrs/types/" + gids.size(), "IB/RoCE v1");
  }
}
