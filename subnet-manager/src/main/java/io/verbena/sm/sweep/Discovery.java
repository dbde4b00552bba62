package io.verbena.sm.sweep;

import io.verbena.packet.mad.SmpFields;
import io.verbena.packet.mad.SmpFields.NodeInfo;
import io.verbena.packet.mad.SmpFields.PortInfo;
import io.verbena.sm.port.DirectedRoute;
import io.verbena.sm.smp.SmpExchange;
import io.verbena.sm.smp.SmpReply;
import io.verbena.sm.smp.SmpTarget;
import io.verbena.sm.text.OperatorLog;
import io.verbena.sm.text.PrintableText;
import io.verbena.sm.topology.Topology;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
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
  private final OperatorLog log;
  private final SweepFailures failures = new SweepFailures();
  private final TopologyChangeLog changes = new TopologyChangeLog();
  private final EndPortInspector inspector;
  private final SilentExits silentExits;
  private final Consumer<KnownCable> wentDown;

  /** The ports whose {@link KnownPort#probed} names a node that we already knew. */
  private final List<KnownPort> ambiguousExits = new ArrayList<>();

  /** The ports with drained cables that this walk has yet to go over. */
  private final List<KnownPort> avoidedExits = new ArrayList<>();

  private int walk;

  /** A cable was moved unseen, so Sets that were routed over it may have reached other nodes. */
  private boolean misrouted;

  Discovery(KnownFabric fabric, SmpExchange smps, OperatorLog log, Consumer<KnownCable> wentDown) {
    this.wentDown = wentDown;
    silentExits = new SilentExits(fabric, failures);
    this.fabric = fabric;
    this.smps = smps;
    this.log = log;
    inspector = new EndPortInspector(fabric, smps, failures, changes);
  }

  int problems() {
    return failures.count();
  }

  /** The ports whose links are up, and over which nothing answers. */
  List<KnownPort> silentExits() {
    return silentExits.all();
  }

  /**
   * Afterwards the fabric holds only what is in reach and has answered.
   *
   * @param patient whether no repair is waiting, so that every silent link may have all its tries
   */
  void run(boolean patient) throws IOException {
    if (fabric.isEmpty()) {
      findSelf();
    }
    fabric.local().stale |= !fabric.local().node.isSwitch();
    silentExits.startDiscovery();
    boolean invalidatedAll = false;
    boolean again;
    do {
      walk();
      // Silence may mean that a route has a dead link on it, whose trap was lost.
      if (smps.foundDeadLink() || !inspector.silent.isEmpty()) {
        fabric.suspectAll();
      }
      // Or that only the cable by which we came is silent, so each of the node's cables is tried.
      for (KnownPort end : inspector.silent) {
        exitsTo(end).forEach(exit -> exit.unverified = true);
      }
      boolean retrySilent = silentExits.review(this::isReached, patient);
      boolean readAll = misrouted && !invalidatedAll;
      if (readAll) {
        fabric.invalidateAll();
        invalidatedAll = true;
      }
      again = failures.retry(hasNewlyStalePorts() || readAll || retrySilent);
    } while (again);
    if (misrouted) {
      misrouted = false;
      fabric.forgetTables();
    }
    if (inspector.silent.contains(fabric.local())) {
      throw new IOException("Our own port does not answer SMPs. Is m_key right?");
    }
    prune();
    changes.report(log, wentDown);
    failures.report(log);
  }

  private boolean isReached(KnownPort end) {
    return end.walk == walk && !inspector.silent.contains(end);
  }

  private static List<KnownPort> exitsTo(KnownPort end) {
    return (end.node.isSwitch() ? end.node.knownPorts() : List.of(end))
        .stream().map(port -> port.peer).filter(Objects::nonNull).toList();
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
              failures.add("Our own port " + reply.failure("NodeInfo") + ".");
            }
          });
      smps.await();
    } while (failures.retry(false));
    if (fabric.isEmpty()) {
      throw new IOException("Our own port does not answer SMPs. Is m_key right?");
    }
  }

  private void walk() {
    walk++;
    smps.forgetDeadLinks();
    ambiguousExits.clear();
    inspector.silent.clear();
    inspector.refusing.clear();
    silentExits.startWalk();
    fabric.local().walk = walk;
    List<KnownPort> level = List.of(fabric.local());
    while (!level.isEmpty()) {
      inspector.read(level);
      List<KnownPort> exits = exits(level);
      probe(exits);
      exits.removeIf(
          exit ->
              inspector.silent.contains(exit.endPort())
                  || (exit.unverified && exit.probed == null));
      level = cross(exits);
      if (level.isEmpty()) {
        level = crossAvoided();
      }
      if (level.isEmpty()) {
        level = followMovedCables();
      }
    }
    ambiguousExits.forEach(this::confirm);
    smps.await();
  }

  /** The ports with a link by which an SMP can leave these end ports' nodes. */
  private List<KnownPort> exits(List<KnownPort> level) {
    List<KnownPort> exits = new ArrayList<>();
    for (KnownPort end : level) {
      if (inspector.silent.contains(end)) {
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
      failures.add("The node behind " + exit + " is more than 63 hops away, and is left out.");
    }
    return tooFar;
  }

  private void probe(List<KnownPort> exits) {
    for (KnownPort exit : exits) {
      exit.probed = null;
      if (exit.silent) {
        silentExits.pass(exit);
      } else if (exit.peer == null || exit.unverified) {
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
      exit.probed = reply.data();
      return;
    }
    if (!reply.answered()) {
      // The cable is to blame only if its near end still answers.
      smps.get(
          exit.agent,
          SmpFields.PORT_INFO,
          exit.portInfoModifier(),
          near -> onUnanswered(exit, near));
      return;
    }
    fabric.unlink(exit);
    exit.stale = true;
    failures.add(
        "The node behind %s%s %s, and is left out."
            .formatted(
                exit,
                exit.formerPeer == null ? "" : ", which was " + exit.formerPeer.node + ",",
                reply.ok() ? "gives a NodeInfo that cannot be" : reply.failure("NodeInfo")));
  }

  private void onUnanswered(KnownPort exit, SmpReply near) {
    if (!near.ok()) {
      inspector.leaveOut(exit.endPort(), near, "PortInfo");
    } else if (PortInfo.PORT_STATE.get(near.data()) < exit.state()) {
      exit.stale = true;
      inspector.invalidated.add(exit);
    } else {
      silentExits.add(exit);
    }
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
      if (exit.probed != null) {
        applyProbe(exit, exit.probed);
      }
      if (exit.peer != null && exit.avoided) {
        avoidedExits.add(exit);
      } else if (exit.peer != null) {
        visit(exit, exit.peer, next);
      }
    }
    return next;
  }

  private List<KnownPort> crossAvoided() {
    List<KnownPort> next = new ArrayList<>();
    for (KnownPort exit : avoidedExits) {
      if (exit.peer != null) {
        visit(exit, exit.peer, next);
      }
    }
    avoidedExits.clear();
    return next;
  }

  private void applyProbe(KnownPort exit, byte[] probed) {
    KnownPort named = named(probed);
    if (named != null && named.equals(exit.peer)) {
      exit.unverified = false;
      exit.provisional = exit.state() < PortInfo.ACTIVE;
      changes.linkStays(exit, named);
      return;
    }
    misrouted |= exit.peer != null;
    fabric.unlink(exit);
    if (guidOwner(probed) == null && NodeInfo.LOCAL_PORT_NUM.get(probed) != 0) {
      link(exit, fabric.add(probed, beyond(exit)));
    } else {
      ambiguousExits.add(exit);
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
  private @Nullable KnownPort named(byte[] probed) {
    KnownPort end = fabric.endPort(NodeInfo.PORT_GUID.getLong(probed));
    int entry = NodeInfo.LOCAL_PORT_NUM.get(probed);
    if (end == null || entry == 0 || !isSameNode(end.node, probed)) {
      return null;
    }
    return end.node.isSwitch() ? end.node.port(entry) : entry == end.number ? end : null;
  }

  private static boolean isSameNode(KnownNode node, byte[] probed) {
    return node.guid == NodeInfo.NODE_GUID.getLong(probed)
        && node.type.code() == NodeInfo.NODE_TYPE.get(probed)
        && node.portCount() == NodeInfo.NUM_PORTS.get(probed);
  }

  /** The known node that has a GUID of this NodeInfo, unless this is just another of its ports. */
  private @Nullable KnownNode guidOwner(byte[] probed) {
    KnownPort end = fabric.endPort(NodeInfo.PORT_GUID.getLong(probed));
    if (end != null) {
      return end.node;
    }
    KnownNode node = fabric.node(NodeInfo.NODE_GUID.getLong(probed));
    boolean anotherPort =
        node != null
            && isSameNode(node, probed)
            && node.ports[NodeInfo.LOCAL_PORT_NUM.get(probed)] == null;
    return anotherPort ? null : node;
  }

  /**
   * A known node that no known cable leads to has been moved. These come last, so that a newcomer
   * with a duplicate GUID cannot take the place of the node that had it first.
   */
  private List<KnownPort> followMovedCables() {
    List<KnownPort> next = new ArrayList<>();
    for (KnownPort exit : ambiguousExits) {
      KnownPort named = exit.probed == null ? null : named(exit.probed);
      if (named != null && named.endPort().walk != walk) {
        KnownFabric.invalidate(named.node);
        link(exit, named);
        visit(exit, named, next);
      }
    }
    return next;
  }

  private void confirm(KnownPort exit) {
    byte[] probed = exit.probed;
    if (probed == null) {
      return;
    }
    KnownPort other = named(probed);
    if (other == null) {
      reportDuplicate(exit, probed);
    } else if (!other.isRead() || inspector.silent.contains(other.endPort())) {
      exit.probed = null; // That end's own trouble is reported.
    } else if (other.silent) {
      // The link has just passed an SMP, so its other end gets another try.
      other.silent = false;
      other.stale = true;
      inspector.invalidated.add(other);
    } else if (other.isUp()
        && other.peer == null
        && other.probed != null
        && exit.equals(named(other.probed))) {
      if (!other.node.equals(exit.node)) {
        link(exit, other);
      } else if (exit.number <= other.number) {
        failures.add(
            "A loop-back cable joins ports %d and %d of %s, and is not used."
                .formatted(exit.number, other.number, exit.node));
      }
    } else if (other.peer != null || other.probed != null || !other.isUp()) {
      // Or else what we know of the other end is out of date, which the next walk will show.
      KnownPort recheck = other.node.isSwitch() || other.peer == null ? other : other.peer;
      recheck.stale = true;
      recheck.unverified = true;
      reportDuplicate(exit, probed);
    }
  }

  private void reportDuplicate(KnownPort exit, byte[] probed) {
    KnownNode guidOwner = guidOwner(probed);
    long portGuid = NodeInfo.PORT_GUID.getLong(probed);
    long nodeGuid = NodeInfo.NODE_GUID.getLong(probed);
    smps.get(
        beyond(exit),
        SmpFields.NODE_DESCRIPTION,
        0,
        reply ->
            failures.add(
                "Duplicate GUID %s: %s behind %s is left out, because %s has it too."
                    .formatted(
                        PrintableText.guid(
                            guidOwner != null && guidOwner.guid == nodeGuid ? nodeGuid : portGuid),
                        KnownNode.name(reply.ok() ? reply.data() : KnownNode.UNREAD, nodeGuid),
                        exit,
                        guidOwner)));
  }

  private void link(KnownPort one, KnownPort other) {
    fabric.link(one, other);
    changes.linkUp(one, other);
  }

  /** Whether this walk invalidated the far end of a cable after it had passed there. */
  private boolean hasNewlyStalePorts() {
    boolean any = inspector.invalidated.stream().anyMatch(p -> p.stale && p.endPort().walk == walk);
    inspector.invalidated.clear();
    return any;
  }

  private void prune() {
    for (KnownPort end : List.copyOf(fabric.endPorts())) {
      if (inspector.silent.contains(end) && !inspector.refusing.contains(end)) {
        exitsTo(end).forEach(silentExits::setAside);
      }
      if (!isReached(end)) {
        changes.left(end);
        fabric.remove(end);
      }
    }
    if (fabric.dirty) {
      fabric.ports().stream().filter(port -> !port.isRead()).forEach(fabric::unlink);
    }
  }
}
