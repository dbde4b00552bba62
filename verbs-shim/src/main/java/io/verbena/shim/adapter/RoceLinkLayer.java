package io.verbena.shim.adapter;

import static io.verbena.linux.Errno.EINVAL;

import io.verbena.host.HostLink;
import io.verbena.link.LocalAddress;
import io.verbena.linux.ErrnoException;
import io.verbena.linux.StructValue;
import io.verbena.mad.PortCounter;
import io.verbena.udp.HostPort;
import io.verbena.verbs.AddressVector;
import io.verbena.verbs.AsyncEvent;
import io.verbena.verbs.Counter;
import io.verbena.verbs.Gid;
import io.verbena.verbs.Mtu;
import io.verbena.verbs.Port;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalInt;

/** A RoCEv2 port on a network interface. */
public final class RoceLinkLayer implements LinkLayer {
  private static final int HAS_CM = 1 << 16;

  /**
   * The rate is nominal. UCX weighs transports by it, and moves part of each large message over TCP
   * unless the device is four times as fast as the 17.6 Gbit/s that it allows TCP.
   */
  private static final int EDR = 32;

  private static final int POLLING = 2;
  private static final int DISABLED = 3;
  private static final int LINK_UP = 5;
  private static final int ETHERNET = 2;
  private static final int GRH_REQUIRED = 1;

  private final String name;
  private final long guid;
  private final HostPort host;
  private final GidTable table;
  private Port.State state;

  RoceLinkLayer(String name, long guid, HostPort host, DeviceModel model) {
    this.name = name;
    this.guid = guid;
    this.host = host;
    table = new GidTable(name, guid, host.port(), model.gidsPerAddress());
    state = presentState();
  }

  private HostLink.LinkState linkState() {
    return host.links().named(name).map(HostLink::state).orElse(HostLink.LinkState.DOWN);
  }

  private Port.State presentState() {
    return linkState() == HostLink.LinkState.UP ? Port.State.ACTIVE : Port.State.DOWN;
  }

  /** Follows the interface. Returns the events that this gives. */
  List<AsyncEvent.Type> update() {
    List<AsyncEvent.Type> events = new ArrayList<>();
    if (table.update()) {
      events.add(AsyncEvent.Type.GID_CHANGE);
    }
    if (state != presentState()) {
      state = presentState();
      events.add(
          state == Port.State.ACTIVE ? AsyncEvent.Type.PORT_ACTIVE : AsyncEvent.Type.PORT_ERROR);
    }
    return events;
  }

  @Override
  public Port.State state() {
    return state;
  }

  @Override
  public Mtu activeMtu() {
    return LocalAddress.mtuWithin(
        host.links().named(name).map(HostLink::mtu).orElse(0) - LocalAddress.HEADROOM);
  }

  @Override
  public OptionalInt gidIndexFor(Gid group) {
    return table.path(table.sourceFor(group), group).sourceGidIndex();
  }

  /** 0 if the interface is gone. */
  public int interfaceIndex() {
    return host.links().named(name).map(HostLink::index).orElse(0);
  }

  /** Whether a path starts on this interface. */
  public boolean isSourceOf(AddressVector path) {
    return table.sourceOf(path).interfaceName().equals(name);
  }

  public GidTable table() {
    return table;
  }

  @Override
  public String name() {
    return name;
  }

  @Override
  public long guid() {
    return guid;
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
    AddressVector path =
        table
            .path(values.getInt(grh + "sgid_index"), destination)
            .withFlowLabel(values.getInt(grh + "flow_label") & 0xFFFFF)
            .withTrafficClass(values.getInt(grh + "traffic_class"));
    // Linux gives a unicast address the hop limit of its route, and stock programs count on it.
    return path.withHopLimit(
        destination.isMulticast()
            ? values.getInt(grh + "hop_limit")
            : host.port().route(path).hopLimit());
  }

  @Override
  public StructValue describe(AddressVector path) {
    return LinkLayer.describe(path, gids().lastIndexOf(table.sourceOf(path).gid()));
  }

  @Override
  public StructValue describePort(StructValue response) {
    return response
        .set("port_cap_flags", HAS_CM)
        .set("gid_tbl_len", table.length())
        .set("max_vl_num", 1)
        .set("active_speed", EDR)
        .set(
            "phys_state",
            switch (linkState()) {
              case UP -> LINK_UP;
              case NO_CARRIER -> POLLING;
              case DOWN -> DISABLED;
            })
        .set("link_layer", ETHERNET)
        .set("flags", GRH_REQUIRED);
  }

  @Override
  public long counter(PortCounter counter) {
    return counter.sum(this::counter);
  }

  long counter(Counter counter) {
    return host.counter(name, counter);
  }

  @Override
  public void describeIn(SysfsContents.Listing files, String deviceName) {
    String device = SysfsContents.directoryOf(deviceName);
    String port = device + SysfsContents.PORT;
    files.add(device, "node_desc", "Verbena", "parent", name);
    files.add(device + "device/net/", name + "/", "");
    files.add(port, "link_layer", "Ethernet", "rate", "100 Gb/sec (4X EDR)");
    List<Gid> gids = gids();
    for (int index = 0; index < table.length(); index++) {
      if (index < gids.size() && !gids.get(index).equals(Gid.ZERO)) {
        files.add(
            port + "gid_attrs/",
            "types/" + index,
            table.isListedAsV1(index) ? "IB/RoCE v1" : "RoCE v2",
            "ndevs/" + index,
            name);
      } else {
        files.add(port, "gid_attrs/types/" + index, "IB/RoCE v1");
      }
    }
  }
}
