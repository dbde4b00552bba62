package io.verbena.sm.sweep;

import static java.util.Objects.requireNonNull;

import io.verbena.packet.mad.SmpFields.NodeInfo;
import io.verbena.packet.mad.SmpFields.PortInfo;
import io.verbena.sm.performance.CableEnd;
import io.verbena.sm.smp.SmpTarget;
import io.verbena.sm.subnet.LinkRate;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The nodes and cables that we believe in, kept from one sweep to the next. */
final class KnownFabric {
  private final Map<Long, KnownNode> nodes = new LinkedHashMap<>();
  private final Map<Long, KnownPort> endPorts = new LinkedHashMap<>();
  private @Nullable KnownPort local;

  /** A node, a cable or a LID differs from what was last routed. */
  boolean needsRouting;

  /** Something differs from the last snapshot, and so may need to be set. */
  boolean dirty;

  /** The nodes, in the order in which they were found. */
  Collection<KnownNode> nodes() {
    return nodes.values();
  }

  List<KnownNode> switches() {
    return nodes.values().stream().filter(KnownNode::isSwitch).toList();
  }

  Collection<KnownPort> endPorts() {
    return endPorts.values();
  }

  /** Every port, with those of one switch far apart, so that SMPs in flight go to many agents. */
  List<KnownPort> ports() {
    List<KnownPort> ports = new ArrayList<>(endPorts.values());
    List<KnownNode> switches = switches();
    int most = switches.stream().mapToInt(KnownNode::portCount).max().orElse(0);
    for (int number = 1; number <= most; number++) {
      for (KnownNode node : switches) {
        if (number <= node.portCount()) {
          ports.add(node.port(number));
        }
      }
    }
    return ports;
  }

  @Nullable KnownNode node(long guid) {
    return nodes.get(guid);
  }

  @Nullable KnownPort endPort(long guid) {
    return endPorts.get(guid);
  }

  /** The port, if its node is in the subnet and we have reached it. */
  @Nullable KnownPort port(CableEnd end) {
    KnownNode node = nodes.get(end.guid());
    return node == null || end.port() > node.portCount() ? null : node.ports[end.port()];
  }

  boolean isEmpty() {
    return local == null;
  }

  /** The end port that we run on. */
  KnownPort local() {
    return requireNonNull(local);
  }

  /** Adds the end port that gave this NodeInfo, and returns the port that the SMP came in by. */
  KnownPort add(byte[] nodeInfo, SmpTarget agent) {
    KnownNode node =
        nodes.computeIfAbsent(NodeInfo.NODE_GUID.getLong(nodeInfo), _ -> new KnownNode(nodeInfo));
    long guid = NodeInfo.PORT_GUID.getLong(nodeInfo);
    int entry = NodeInfo.LOCAL_PORT_NUM.get(nodeInfo);
    int last = node.isSwitch() ? node.portCount() : entry;
    for (int number = node.isSwitch() ? 0 : entry; number <= last; number++) {
      node.ports[number] = new KnownPort(node, number, guid, agent);
    }
    KnownPort end = node.port(entry).endPort();
    endPorts.put(guid, end);
    if (local == null) {
      local = end;
    }
    topologyChanged();
    return node.port(entry);
  }

  /** Removes an end port with its cables, and its node if that has no other. */
  void remove(KnownPort end) {
    KnownNode node = end.node;
    endPorts.remove(end.guid);
    if (node.isSwitch()) {
      node.knownPorts().forEach(this::unlink);
    } else {
      unlink(end);
      node.ports[end.number] = null;
    }
    if (node.isSwitch() || node.knownPorts().isEmpty()) {
      nodes.remove(node.guid);
    }
    topologyChanged();
  }

  void link(KnownPort one, KnownPort other) {
    unlink(one);
    unlink(other);
    attach(one, other);
    attach(other, one);
    topologyChanged();
  }

  private static void attach(KnownPort port, KnownPort peer) {
    port.peer = peer;
    port.probed = null;
    port.silent = false;
    port.unverified = false;
    port.provisional = port.state() < PortInfo.ACTIVE;
    port.reconfigure();
  }

  /** Takes out the port's cable, if it has one, and has the other end looked at. */
  void unlink(KnownPort port) {
    KnownPort peer = port.peer;
    if (peer != null) {
      port.peer = null;
      peer.peer = null;
      port.formerPeer = peer;
      peer.formerPeer = port;
      peer.stale = true;
      topologyChanged();
    }
  }

  /** Takes a port's PortInfo from a response. */
  void update(KnownPort port, byte[] info) {
    if (!Arrays.equals(port.info, info)) {
      LinkRate before = port.peer == null ? null : port.rate();
      port.info = info;
      dirty = true;
      needsRouting |= before != null && !before.equals(port.rate());
    }
    long key = PortInfo.M_KEY.getLong(info);
    if (key != 0 && port.isEndPort()) {
      port.agent.setKey(key);
    }
  }

  void topologyChanged() {
    needsRouting = true;
    dirty = true;
  }

  /** Has every switch asked whether a link changed. */
  void suspectAll() {
    nodes.values().forEach(node -> node.suspect = true);
  }

  /** Has every port read again, and every cable followed. */
  void invalidateAll() {
    nodes.values().forEach(KnownFabric::invalidate);
  }

  /** Has every table set again, for when we cannot tell what the nodes hold. */
  void forgetTables() {
    nodes.values().forEach(KnownNode::forgetTables);
    dirty = true;
  }

  static void invalidate(KnownNode node) {
    node.suspect = true;
    node.descriptionStale = true;
    for (KnownPort port : node.knownPorts()) {
      port.stale = true;
      port.unverified = true;
      port.silent = false;
    }
  }
}
