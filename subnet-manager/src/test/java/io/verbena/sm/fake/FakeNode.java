package io.verbena.sm.fake;

import io.verbena.packet.mad.MadField;
import io.verbena.packet.mad.SmpFields;
import io.verbena.packet.mad.SmpFields.NodeInfo;
import io.verbena.packet.mad.SmpFields.SwitchInfo;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;

/** A switch or an adapter, as it is after power-on until a subnet manager sets it. */
public final class FakeNode {
  final FakeFabric fabric;
  final String name;
  final byte[] nodeInfo = new byte[SmpFields.DATA_LENGTH];
  final byte[] switchInfo = new byte[SmpFields.DATA_LENGTH];
  final byte[] forwarding;

  /** Blocks of the multicast table, by attribute modifier. */
  final Map<Integer, byte[]> multicast = new HashMap<>();

  private final List<FakePort> ports = new ArrayList<>();
  volatile boolean silent;

  FakeNode(FakeFabric fabric, String name, int type, int portCount, long guid) {
    this.fabric = fabric;
    this.name = name;
    NodeInfo.BASE_VERSION.set(nodeInfo, 1);
    NodeInfo.CLASS_VERSION.set(nodeInfo, 1);
    NodeInfo.NODE_TYPE.set(nodeInfo, type);
    NodeInfo.NUM_PORTS.set(nodeInfo, portCount);
    NodeInfo.PARTITION_CAP.set(nodeInfo, isSwitch() ? 8 : 128);
    NodeInfo.VENDOR_ID.set(nodeInfo, 0x0002C9);
    withGuid(guid);
    forwarding = new byte[isSwitch() ? SmpFields.FIRST_MULTICAST_LID : 0];
    Arrays.fill(forwarding, (byte) 0xFF);
    if (isSwitch()) {
      SwitchInfo.LINEAR_FDB_CAP.set(switchInfo, forwarding.length);
      SwitchInfo.MULTICAST_FDB_CAP.set(switchInfo, 1024);
      SwitchInfo.PARTITION_ENFORCEMENT_CAP.set(switchInfo, 32);
      SwitchInfo.INBOUND_ENFORCEMENT_CAP.set(switchInfo, 1);
      SwitchInfo.OUTBOUND_ENFORCEMENT_CAP.set(switchInfo, 1);
    }
    for (int number = isSwitch() ? 0 : 1; number <= portCount; number++) {
      ports.add(new FakePort(this, number));
    }
  }

  /** Changes the node's GUID. A switch's ports have the same, and an adapter's add their number. */
  public FakeNode withGuid(long guid) {
    return with(NodeInfo.SYSTEM_IMAGE_GUID, guid).with(NodeInfo.NODE_GUID, guid);
  }

  /** Overwrites a field of NodeInfo or SwitchInfo, such as a table's size. */
  public FakeNode with(MadField field, long value) {
    synchronized (fabric) {
      field.set(attributeOf(field), value);
    }
    return this;
  }

  /** A field of NodeInfo or SwitchInfo. */
  public long get(MadField field) {
    synchronized (fabric) {
      return field.getLong(attributeOf(field));
    }
  }

  private byte[] attributeOf(MadField field) {
    return SwitchInfo.LAYOUT.fields().contains(field) ? switchInfo : nodeInfo;
  }

  /** A silent node forwards packets but answers none. */
  public void setSilent(boolean silent) {
    this.silent = silent;
  }

  public long guid() {
    return get(NodeInfo.NODE_GUID);
  }

  public boolean isSwitch() {
    return NodeInfo.NODE_TYPE.get(nodeInfo) == NodeInfo.SWITCH;
  }

  public FakePort port(int number) {
    return ports.get(isSwitch() ? number : number - 1);
  }

  boolean hasPort(int number) {
    return number >= (isSwitch() ? 0 : 1) && number <= NodeInfo.NUM_PORTS.get(nodeInfo);
  }

  public List<FakePort> ports() {
    return List.copyOf(ports);
  }

  /** The port by which this switch forwards a LID, or 255. */
  public int forward(int lid) {
    synchronized (fabric) {
      return lid > SwitchInfo.LINEAR_FDB_TOP.get(switchInfo) ? 0xFF : forwarding[lid] & 0xFF;
    }
  }

  /** The ports that this switch's multicast table has for an MLID. */
  public Set<Integer> multicastPorts(int mlid) {
    int index = mlid - SmpFields.FIRST_MULTICAST_LID;
    Set<Integer> found = new TreeSet<>();
    synchronized (fabric) {
      for (int port = 0; port < ports.size(); port++) {
        byte[] block = multicast.get((port / 16) << 28 | index / 32);
        if (block != null
            && new MadField("", index % 32 * 16 + 15 - port % 16, 1).get(block) == 1) {
          found.add(port);
        }
      }
    }
    return found;
  }

  @Override
  public String toString() {
    return name;
  }
}
