package io.verbena.sm.manager;

import io.verbena.packet.mad.SmpFields;
import io.verbena.packet.mad.SmpFields.PortInfo;
import io.verbena.sm.fake.FakeFabric;
import io.verbena.sm.fake.FakeNode;
import io.verbena.sm.fake.FakePort;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Follows a fabric's tables through every Set, and notes each state in which a packet can circle,
 * or in which a route has stopped delivering. The fabric's lock guards it.
 */
final class TableReplay {
  private static final int MLID = SmpFields.FIRST_MULTICAST_LID;
  private static final int GROUPS = 4;

  private enum Fate {
    DELIVERED,
    DROPPED,
    CIRCLES,
    ON_EXCUSED_CABLE
  }

  final List<String> violations = new CopyOnWriteArrayList<>();

  /** The hosts whose routes must go on delivering, and the cable whose state the SM cannot know. */
  Set<FakePort> protectedHosts = Set.of();

  @Nullable FakePort excused;
  int changedEntries;

  private final List<FakeNode> switches;
  private final Map<FakeNode, int[]> tables = new HashMap<>();
  private final int lids;

  TableReplay(FakeFabric fabric, int lids) {
    this.lids = lids;
    switches = fabric.nodes().stream().filter(FakeNode::isSwitch).toList();
    readAll();
    fabric.afterEachSet(this::onSet);
  }

  /** For when tables have changed by other means than a Set. */
  void readAll() {
    switches.forEach(node -> tables.put(node, read(node)));
  }

  private int[] read(FakeNode node) {
    return IntStream.range(0, lids).map(node::forward).toArray();
  }

  private void onSet(FakeNode node) {
    if (!node.isSwitch()) {
      return;
    }
    int[] table = tables.get(node);
    int[] next = read(node);
    for (int lid = 1; lid < lids; lid++) {
      if (table[lid] != next[lid]) {
        changedEntries++;
        List<FakeNode> sources = sourcesReaching(lid);
        table[lid] = next[lid];
        for (FakeNode source : sources) {
          if (fate(source, lid) == Fate.DROPPED) {
            violations.add(
                "A Set at %s broke the route from %s to LID %d".formatted(node, source, lid));
          }
        }
      }
      // A new loop passes the switch that was set, whether by an entry or by a link made active.
      if (fate(node, lid) == Fate.CIRCLES) {
        violations.add("LID %d circles at %s".formatted(lid, node));
      }
    }
    for (int mlid = MLID; mlid < MLID + GROUPS; mlid++) {
      if (floodCircles(node, -1, mlid, 0)) {
        violations.add("MLID 0x%x circles at %s".formatted(mlid, node));
      }
    }
  }

  private List<FakeNode> sourcesReaching(int lid) {
    return protectedHosts.stream().noneMatch(host -> host.lid() == lid)
        ? List.of()
        : protectedHosts.stream()
            .map(FakePort::peer)
            .filter(Objects::nonNull)
            .map(FakePort::node)
            .distinct()
            .filter(leaf -> fate(leaf, lid) == Fate.DELIVERED)
            .toList();
  }

  private Fate fate(FakeNode from, int lid) {
    FakeNode at = from;
    boolean lost = false;
    for (int hop = 0; hop <= switches.size(); hop++) {
      int number = tables.get(at)[lid];
      if (number == 0 || number == 0xFF) {
        return Fate.DROPPED;
      }
      FakePort exit = at.port(number);
      FakePort peer = exit.peer();
      boolean active = peer != null && exit.state() == PortInfo.ACTIVE;
      if (!active
          && excused != null
          && (exit.equals(excused) || peer == null || peer.equals(excused))) {
        return Fate.ON_EXCUSED_CABLE;
      } else if (!active) {
        return Fate.DROPPED;
      }
      // A silent cable may pass packets again at any time, so a loop over it counts.
      lost |= exit.isSilent();
      if (!peer.node().isSwitch()) {
        return !lost && peer.lid() == lid ? Fate.DELIVERED : Fate.DROPPED;
      }
      at = peer.node();
    }
    return Fate.CIRCLES;
  }

  private boolean floodCircles(FakeNode at, int entry, int mlid, int hops) {
    for (int number : at.multicastPorts(mlid)) {
      FakePort peer = at.port(number).peer();
      if (number != entry
          && peer != null
          && peer.node().isSwitch()
          && at.port(number).state() == PortInfo.ACTIVE
          && (hops > switches.size() || floodCircles(peer.node(), peer.number(), mlid, hops + 1))) {
        return true;
      }
    }
    return false;
  }
}
