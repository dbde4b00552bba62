package io.verbena.sm.sweep;

import io.verbena.packet.mad.SmpFields;
import io.verbena.packet.mad.SmpFields.NodeInfo;
import io.verbena.packet.mad.SmpFields.PortInfo;
import io.verbena.sm.port.DirectedRoute;
import io.verbena.sm.smp.SmpExchange;
import io.verbena.sm.smp.SmpReply;
import io.verbena.sm.smp.SmpTarget;
import io.verbena.sm.text.PrintableText;
import io.verbena.sm.topology.Topology;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Brings the {@link KnownFabric} up to date.
 *
 * <p>A walk goes breadth first from our port over the cables that we believe in, and so renews the
 * directed routes. It sends SMPs only about what is new, stale or suspect: the first discovery and
 * the answer to a trap are the same code.
 *
 * <p>A cable to a node that was reached another way counts only when both its ends name each other.
 * That tells a second path from a second node with the same GUID.
 */
final class Discovery {
  private final KnownFabric fabric;
  private final SmpExchange smps;
  private final SweepLog log;
  private final SweepFailures troubles = new SweepFailures();
  private final TopologyChangeLog changes = new TopologyChangeLog();
  private final EndPortInspector inspection;

  /** The ports whose {@link KnownPort#claim} names a node that we already knew. */
  private final List<KnownPort> claimants = new ArrayList<>();

  private int walk;

  /** A cable was moved unseen, so Sets that were routed over it may have reached other nodes. */
  private boolean strayed;

  Discovery(KnownFabric fabric, SmpExchange smps, SweepLog log) {
    this.fabric = fabric;
    this.smps = smps;
    this.log = log;
    inspection = new EndPortInspector(fabric, smps, troubles, changes);
  }

  int problems() {
    return troubles.count();
  }

  /** Afterwards the fabric holds only what is in reach and has answered. */
  void run() throws IOException {
    if (fabric.isEmpty()) {
      findSelf();
    }
    fabric.local().stale |= !fabric.local().node.isSwitch();
    boolean askedAll = false;
    boolean doubtedAll = false;
    boolean again;
    do {
      walk();
      // Silence may mean that a route has a dead link on it, whose trap was lost.
      if (smps.foundDeadLink() || (!inspection.silent.isEmpty() && !askedAll)) {
        fabric.suspectAll();
        askedAll = true;
      }
      boolean readAll = strayed && !doubtedAll;
      if (readAll) {
        fabric.doubtAll();
        doubtedAll = true;
      }
      again = troubles.retry(hasNewDoubts() || readAll);
    } while (again);
    if (strayed) {
      strayed = false;
      fabric.forgetTables();
    }
    if (inspection.silent.contains(fabric.local())) {
      throw new IOException("Our own port does not answer SMPs. Is m_key right?");
    }
    prune();
    changes.report(log, System.nanoTime());
    troubles.report(log);
  }

  private void findSelf() throws IOException {
    SmpTarget agent = new SmpTarget(DirectedRoute.LOCAL);
    do {
      smps.get(
          agent,
          SmpFields.NODE_INFO,
          0,
          reply -> {
            if (reply.ok() && isPlausible(reply.data())) {
              fabric.add(reply.data(), agent);
            } else {
              troubles.add("Our own port " + reply.failure("NodeInfo") + ".");
            }
          });
      smps.await();
    } while (troubles.retry(false));
    if (fabric.isEmpty()) {
      throw new IOException("Our own port does not answer SMPs. Is m_key right?");
    }
  }

  private void walk() {
    walk++;
    smps.forgetDeadLinks();
    claimants.clear();
    inspection.silent.clear();
    fabric.local().walk = walk;
    List<KnownPort> level = List.of(fabric.local());
    while (!level.isEmpty()) {
      inspection.read(level);
      List<KnownPort> exits = exits(level);
      probe(exits);
      level = cross(exits);
      if (level.isEmpty()) {
        level = followMovedCables();
      }
    }
    claimants.forEach(this::confirm);
    smps.await();
  }

  /** The ports with a link by which an SMP can leave these end ports' nodes. */
  private List<KnownPort> exits(List<KnownPort> level) {
    List<KnownPort> exits = new ArrayList<>();
    for (KnownPort end : level) {
      if (inspection.silent.contains(end)) {
        continue;
      }
      if (end.node.isSwitch()) {
        for (int number = 1; number <= end.node.portCount(); number++) {
          exits.add(end.node.port(number));
        }
      } else if (end.equals(fabric.local())) {
        exits.add(end);
      }
    }
    exits.removeIf(port -> !port.isUp() || isTooFar(port));
    return exits;
  }

  private boolean isTooFar(KnownPort exit) {
    boolean tooFar = exit.agent.route().hops() == SmpFields.MAX_HOPS;
    if (tooFar && exit.peer == null) {
      troubles.add("The node behind " + exit + " is more than 63 hops away, and is left out.");
    }
    return tooFar;
  }

  private void probe(List<KnownPort> exits) {
    for (KnownPort exit : exits) {
      exit.claim = null;
      if (exit.peer == null || exit.unproven) {
        smps.get(beyond(exit), SmpFields.NODE_INFO, 0, reply -> onProbe(exit, reply));
      }
    }
    smps.await();
  }

  private static SmpTarget beyond(KnownPort exit) {
    return new SmpTarget(exit.agent.route().then(exit.number));
  }

  private void onProbe(KnownPort exit, SmpReply reply) {
    if (reply.ok() && isPlausible(reply.data())) {
      exit.claim = reply.data();
      return;
    }
    fabric.unlink(exit);
    exit.stale = true;
    troubles.add(
        "The node behind %s%s %s, and is left out."
            .formatted(
                exit,
                exit.formerPeer == null ? "" : ", which was " + exit.formerPeer + ",",
                reply.ok() ? "gives a NodeInfo that cannot be" : reply.failure("NodeInfo")));
  }

  private static boolean isPlausible(byte[] nodeInfo) {
    int type = NodeInfo.NODE_TYPE.get(nodeInfo);
    int ports = NodeInfo.NUM_PORTS.get(nodeInfo);
    int entry = NodeInfo.LOCAL_PORT_NUM.get(nodeInfo);
    return type >= NodeInfo.CHANNEL_ADAPTER
        && type <= NodeInfo.ROUTER
        && ports <= Topology.MAX_PORTS
        && entry <= ports
        && (entry > 0 || type == NodeInfo.SWITCH)
        && NodeInfo.NODE_GUID.getLong(nodeInfo) != 0
        && NodeInfo.PORT_GUID.getLong(nodeInfo) != 0;
  }

  /** Goes over these ports' cables, and returns the end ports that are new to this walk. */
  private List<KnownPort> cross(List<KnownPort> exits) {
    List<KnownPort> next = new ArrayList<>();
    for (KnownPort exit : exits) {
      if (exit.claim != null) {
        weigh(exit, exit.claim);
      }
      if (exit.peer != null) {
        visit(exit, exit.peer, next);
      }
    }
    return next;
  }

  private void weigh(KnownPort exit, byte[] claim) {
    KnownPort named = named(claim);
    if (named != null && named.equals(exit.peer)) {
      exit.unproven = false;
      exit.provisional = exit.state() < PortInfo.ACTIVE;
      changes.linkStays(exit, named);
      return;
    }
    strayed |= exit.peer != null;
    fabric.unlink(exit);
    if (rival(claim) == null && NodeInfo.LOCAL_PORT_NUM.get(claim) != 0) {
      link(exit, fabric.add(claim, beyond(exit)));
    } else {
      claimants.add(exit);
    }
  }

  private void visit(KnownPort exit, KnownPort entry, List<KnownPort> next) {
    KnownPort end = entry.endPort();
    if (end.walk != walk) {
      end.walk = walk;
      end.agent.setRoute(exit.agent.route().then(exit.number));
      next.add(end);
    }
  }

  /** The known port that a NodeInfo describes in every respect. */
  private @Nullable KnownPort named(byte[] claim) {
    KnownPort end = fabric.endPort(NodeInfo.PORT_GUID.getLong(claim));
    int entry = NodeInfo.LOCAL_PORT_NUM.get(claim);
    if (end == null || entry == 0 || !isSameNode(end.node, claim)) {
      return null;
    }
    return end.node.isSwitch() ? end.node.port(entry) : entry == end.number ? end : null;
  }

  private static boolean isSameNode(KnownNode node, byte[] claim) {
    return node.guid == NodeInfo.NODE_GUID.getLong(claim)
        && node.type.code() == NodeInfo.NODE_TYPE.get(claim)
        && node.portCount() == NodeInfo.NUM_PORTS.get(claim);
  }

  /** The known node that has a GUID of this NodeInfo, unless this is just another of its ports. */
  private @Nullable KnownNode rival(byte[] claim) {
    KnownPort end = fabric.endPort(NodeInfo.PORT_GUID.getLong(claim));
    if (end != null) {
      return end.node;
    }
    KnownNode node = fabric.node(NodeInfo.NODE_GUID.getLong(claim));
    boolean anotherPort =
        node != null
            && isSameNode(node, claim)
            && node.ports[NodeInfo.LOCAL_PORT_NUM.get(claim)] == null;
    return anotherPort ? null : node;
  }

  /**
   * A known node that no known cable leads to has been moved. These come last, so that a newcomer
   * with a duplicate GUID cannot take the place of the node that had it first.
   */
  private List<KnownPort> followMovedCables() {
    List<KnownPort> next = new ArrayList<>();
    for (KnownPort exit : claimants) {
      KnownPort named = exit.claim == null ? null : named(exit.claim);
      if (named != null && named.endPort().walk != walk) {
        KnownFabric.doubt(named.node);
        link(exit, named);
        visit(exit, named, next);
      }
    }
    return next;
  }

  private void confirm(KnownPort exit) {
    byte[] claim = exit.claim;
    if (claim == null) {
      return;
    }
    KnownPort other = named(claim);
    if (other == null) {
      reportDuplicate(exit, claim);
    } else if (!other.isRead() || inspection.silent.contains(other.endPort())) {
      exit.claim = null; // That end's own trouble is reported.
    } else if (other.isUp()
        && other.peer == null
        && other.claim != null
        && exit.equals(named(other.claim))) {
      if (!other.node.equals(exit.node)) {
        link(exit, other);
      } else if (exit.number <= other.number) {
        troubles.add(
            "A loop-back cable joins ports %d and %d of %s, and is not used."
                .formatted(exit.number, other.number, exit.node));
      }
    } else if (other.peer != null || other.claim != null || !other.isUp()) {
      // Or else what we know of the other end is out of date, which the next walk will show.
      KnownPort witness = other.node.isSwitch() || other.peer == null ? other : other.peer;
      witness.stale = true;
      witness.unproven = true;
      reportDuplicate(exit, claim);
    }
  }

  private void reportDuplicate(KnownPort exit, byte[] claim) {
    KnownNode rival = rival(claim);
    long portGuid = NodeInfo.PORT_GUID.getLong(claim);
    long nodeGuid = NodeInfo.NODE_GUID.getLong(claim);
    smps.get(
        beyond(exit),
        SmpFields.NODE_DESCRIPTION,
        0,
        reply ->
            troubles.add(
                "Duplicate GUID %s: %s behind %s is left out, because %s has it too."
                    .formatted(
                        PrintableText.guid(
                            rival != null && rival.guid == nodeGuid ? nodeGuid : portGuid),
                        KnownNode.name(reply.ok() ? reply.data() : KnownNode.UNREAD, nodeGuid),
                        exit,
                        rival)));
  }

  private void link(KnownPort one, KnownPort other) {
    fabric.link(one, other);
    changes.linkUp(one, other);
  }

  /** Whether this walk cast doubt on the far end of a cable after it had passed there. */
  private boolean hasNewDoubts() {
    boolean any = inspection.doubted.stream().anyMatch(p -> p.stale && p.endPort().walk == walk);
    inspection.doubted.clear();
    return any;
  }

  private void prune() {
    for (KnownPort end : List.copyOf(fabric.endPorts())) {
      if (end.walk != walk || inspection.silent.contains(end)) {
        changes.left(end);
        fabric.remove(end);
      }
    }
    if (fabric.touched) {
      fabric.ports().stream().filter(port -> !port.isRead()).forEach(fabric::unlink);
    }
  }
}
