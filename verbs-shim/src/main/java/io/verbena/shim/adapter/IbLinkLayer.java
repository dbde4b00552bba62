package io.verbena.shim.adapter;

import static io.verbena.linux.Errno.EINVAL;

import io.verbena.fabric.node.ChannelAdapter;
import io.verbena.link.IbPort;
import io.verbena.linux.ErrnoException;
import io.verbena.linux.StructValue;
import io.verbena.linux.UmadAbi;
import io.verbena.mad.PortCounter;
import io.verbena.verbs.AddressVector;
import io.verbena.verbs.Gid;
import io.verbena.verbs.Mtu;
import io.verbena.verbs.Port;
import java.util.List;
import java.util.OptionalInt;

/** The port of a fabric's adapter, as its subnet manager has set it. */
public record IbLinkLayer(ChannelAdapter node) implements LinkLayer {
  private static final int INFINIBAND = 1;
  private static final int QDR = 4;
  private static final int EIGHT_LANES = 4;
  private static final int FIRST_MULTICAST_LID = 0xC000;

  @Override
  public String name() {
    return node.name();
  }

  @Override
  public long guid() {
    return node.identity().nodeGuid();
  }

  @Override
  public List<Gid> gids() {
    return node.port().setup().gids();
  }

  @Override
  public Port.State state() {
    return node.port().state();
  }

  @Override
  public Mtu activeMtu() {
    return node.port().activeMtu();
  }

  @Override
  public OptionalInt gidIndexFor(Gid group) {
    return OptionalInt.empty();
  }

  @Override
  public AddressVector read(StructValue values, String attr, String grh) {
    values.getWithin(attr + "port_num", 1, 1);
    int lid = values.getInt(attr + "dlid");
    AddressVector path = AddressVector.toLid(lid);
    if (values.get(attr + "is_global") != 0) {
      path =
          AddressVector.to(Gid.of(values.getBytes(grh + "dgid")))
              .withLid(lid)
              .withSourceGidIndex(values.getInt(grh + "sgid_index"))
              .withHopLimit(values.getInt(grh + "hop_limit"))
              .withTrafficClass(values.getInt(grh + "traffic_class"));
    } else if (lid >= FIRST_MULTICAST_LID) {
      throw new ErrnoException(
          EINVAL, "dlid 0x%04x is a group's, so it needs is_global and the MGID.", lid);
    }
    return path.withServiceLevel(values.getWithin(attr + "sl", 0, 15))
        .withPathBits(values.getInt(attr + "src_path_bits") & (1 << node.port().lmc()) - 1);
  }

  @Override
  public StructValue describe(AddressVector path) {
    return LinkLayer.describe(path, path.sourceGidIndex().orElse(0));
  }

  @Override
  public StructValue describePort(StructValue response) {
    IbPort.Setup setup = node.port().setup();
    return response
        .set("port_cap_flags", node.capabilityMask())
        .set("gid_tbl_len", setup.gids().size())
        .set("lid", setup.lid())
        .set("lmc", setup.lmc())
        .set("sm_lid", setup.smLid())
        .set("sm_sl", setup.smSl())
        .set("max_vl_num", EIGHT_LANES)
        .set("active_speed", QDR)
        .set("phys_state", node.physicalState())
        .set("link_layer", INFINIBAND);
  }

  @Override
  public long counter(PortCounter counter) {
    return node.counter(counter);
  }

  @Override
  public void describeIn(SysfsContents.Listing files, String name) {
    String device = SysfsContents.directoryOf(name);
    String port = device + SysfsContents.PORT;
    files.add("dev/infiniband/", "umad0", "", "issm0", "");
    String mads = "sys/class/infiniband_mad/";
    files.add(mads, "abi_version", UmadAbi.ABI_VERSION);
    files.add(mads + "umad0/", "dev", "231:0", "ibdev", name, "port", 1);
    files.add(mads + "issm0/", "dev", "231:64", "ibdev", name, "port", 1);
    files.add(
        device, "node_desc", node.identity().description(), "hca_type", "Verbena", "hw_rev", 0);
    files.add(port, "link_layer", "InfiniBand", "rate", "40 Gb/sec (4X QDR)");
    for (int index = 0; index < gids().size(); index++) {
      files.add(port, "gid_attrs/types/" + index, "IB/RoCE v1");
    }
  }
}
