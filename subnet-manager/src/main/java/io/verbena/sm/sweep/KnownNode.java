package io.verbena.sm.sweep;

import static java.util.Objects.requireNonNull;

import io.verbena.packet.mad.MadField;
import io.verbena.packet.mad.SmpFields.NodeInfo;
import io.verbena.sm.subnet.SubnetNode;
import io.verbena.sm.text.PrintableText;
import io.verbena.sm.topology.NodeType;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What we know of a node. Snapshots share its arrays, so they are replaced and never changed. */
final class KnownNode {
  static final byte[] UNREAD = {};

  final long guid;
  final NodeType type;
  final byte[] nodeInfo;

  /** By number: all of a switch's, and those of an adapter that we have reached. */
  final @Nullable KnownPort[] ports;

  byte[] description = UNREAD;
  boolean descriptionStale = true;

  /** Its index in the topology that was last routed. */
  int index;

  // The rest is for switches.

  byte[] switchInfo = UNREAD;

  /** Its PortStateChange is to be looked at. */
  boolean suspect = true;

  /** We have set its SwitchInfo since it started, and since we became master. */
  boolean managed;

  InstalledTable table = new InstalledTable();

  /** The blocks of its multicast table that we know, by attribute modifier. */
  final Map<Integer, byte[]> multicastBlocks = new HashMap<>();

  KnownNode(byte[] nodeInfo) {
    this.nodeInfo = nodeInfo;
    guid = NodeInfo.NODE_GUID.getLong(nodeInfo);
    type = NodeType.of(NodeInfo.NODE_TYPE.get(nodeInfo));
    ports = new KnownPort[NodeInfo.NUM_PORTS.get(nodeInfo) + 1];
  }

  boolean isSwitch() {
    return type == NodeType.SWITCH;
  }

  int portCount() {
    return ports.length - 1;
  }

  /** A port that must be there. */
  KnownPort port(int number) {
    return requireNonNull(ports[number]);
  }

  /** A field of SwitchInfo, or 0 before that is read. */
  int get(MadField field) {
    return switchInfo.length == 0 ? 0 : field.get(switchInfo);
  }

  /** For when the node may have restarted, or another subnet manager has had it. */
  void forgetTables() {
    managed = false;
    table = new InstalledTable();
    multicastBlocks.clear();
    knownPorts().forEach(KnownPort::forgetTables);
  }

  /** The ports that are there. */
  List<KnownPort> knownPorts() {
    return Stream.of(ports).filter(Objects::nonNull).toList();
  }

  static String name(byte[] description, long guid) {
    return PrintableText.node(SubnetNode.printable(description), guid);
  }

  @Override
  public String toString() {
    return name(description, guid);
  }
}
