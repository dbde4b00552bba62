package io.verbena.sm.sweep;

import static io.verbena.sm.routing.CheckedRouting.LIDS_PER_BLOCK;
import static io.verbena.sm.routing.CheckedRouting.NO_ROUTE;
import static java.util.Objects.requireNonNull;

import io.verbena.packet.mad.SmpFields;
import io.verbena.packet.mad.SmpFields.PortInfo;
import io.verbena.packet.mad.SmpFields.SwitchInfo;
import io.verbena.sm.routing.CheckedRouting;
import io.verbena.sm.settings.SmSetting;
import io.verbena.sm.smp.SmpReply;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;

/**
 * Takes the switches from the tables that they hold to those of a routing, through no state that
 * has a forwarding loop.
 *
 * <p>An entry is changed only when every switch on its new path has confirmed its own new entry, so
 * changes spread from each destination outwards, a round at a time. A packet follows old entries
 * until it meets a new one, and from there a whole new path: it cannot circle, and a route that
 * delivered before keeps delivering. An empty entry has no packets to lose, so it waits only for
 * old entries ahead of it, and a new subnet needs one round.
 */
final class UnicastTableWriter {
  private final ProgrammingPass pass;
  private final CheckedRouting routing;
  private final List<KnownNode> switches;

  /**
   * By node index: the LinearFDBTop, above which a switch's entries are empty whatever they hold.
   */
  private final int[] tops;

  /** The switches with a block that could not be read or set. */
  private final Set<KnownNode> failed = new HashSet<>();

  private boolean sent;

  UnicastTableWriter(ProgrammingPass pass, CheckedRouting routing) {
    this.pass = pass;
    this.routing = routing;
    switches = pass.fabric().switches();
    tops = new int[routing.topology().nodeCount()];
    UnicastTableReader.read(pass.smps(), switches, routing.topology().topLid(), pass.failures());
    noteTops();
  }

  /** Notes what a new routing changes. */
  static void plan(List<KnownNode> switches, CheckedRouting.Changes changes) {
    switches.forEach(node -> node.table.due.or(changes.blocks(node.index)));
  }

  private void noteTops() {
    switches.forEach(node -> tops[node.index] = UnicastTableReader.top(node));
  }

  /**
   * Empties the old entries that name a link which is about to become active, since its cable may
   * now lead elsewhere. Returns the switches whose links must wait, because they may still have
   * some.
   */
  Set<KnownNode> clearEntriesIntoNewLinks() {
    for (KnownNode node : switches) {
      BitSet waiting = new BitSet();
      node.knownPorts().stream()
          .filter(KnownPort::awaitsActivation)
          .forEach(port -> waiting.set(port.number));
      int top = waiting.isEmpty() ? 0 : Math.min(tops[node.index], routing.topology().topLid());
      for (int block = 0; top > 0 && block * LIDS_PER_BLOCK <= top; block++) {
        if (node.table.knows(block)) {
          clear(node, block, waiting);
        } else {
          failed.add(node);
        }
      }
    }
    pass.smps().await();
    return Set.copyOf(failed);
  }

  private void clear(KnownNode node, int block, BitSet waiting) {
    byte[] data = new byte[LIDS_PER_BLOCK];
    for (int i = 0; i < LIDS_PER_BLOCK; i++) {
      int lid = block * LIDS_PER_BLOCK + i;
      int held = node.table.port(lid);
      boolean stale =
          waiting.get(held)
              && (held != routing.outPort(node.index, lid) || !isPathReady(node, lid, true));
      data[i] = (byte) (stale ? NO_ROUTE : held);
    }
    if (!node.table.holds(block, data)) {
      node.table.due.set(block);
      write(node, block, data);
    }
  }

  /** Sends the blocks that differ, and SwitchInfo. */
  void program(int topMlid) {
    int topLid = routing.topology().topLid();
    for (KnownNode node : switches) {
      if (tops[node.index] < topLid) {
        node.table.due.set((tops[node.index] + 1) / LIDS_PER_BLOCK, routing.blockCount());
      }
    }
    round(true);
    setSwitchInfo(pass, topLid, topMlid);
    noteTops();
    do {
      round(false);
    } while (sent);
  }

  /**
   * Sends each block to all switches in turn, so that no one agent holds up the window. A block
   * that a switch does not take is left for the next pass.
   */
  private void round(boolean first) {
    sent = false;
    List<KnownNode> behind = switches.stream().filter(node -> !node.table.due.isEmpty()).toList();
    List<KnownNode> due = new ArrayList<>();
    for (int block = 0; block < routing.blockCount(); block++) {
      due.clear();
      boolean anyInUse = false;
      for (KnownNode node : behind) {
        if (node.table.due.get(block)) {
          due.add(node);
          anyInUse |= isInUse(node, block);
        }
      }
      for (KnownNode node : due) {
        if (node.table.knows(block) || (first && !isInUse(node, block))) {
          advance(node, block, anyInUse);
        }
      }
    }
    pass.smps().await();
  }

  private boolean isInUse(KnownNode node, int block) {
    return tops[node.index] >= Math.max(1, block * LIDS_PER_BLOCK);
  }

  /** Sends a block with those of its new entries that may go now. */
  private void advance(KnownNode node, int block, boolean ordered) {
    byte[] data = new byte[LIDS_PER_BLOCK];
    routing.copyBlock(node.index, block, data);
    boolean whole = true;
    for (int i = 0; ordered && i < LIDS_PER_BLOCK; i++) {
      int lid = block * LIDS_PER_BLOCK + i;
      int held = held(node, lid);
      int wanted = data[i] & 0xff;
      if (wanted != held && wanted != NO_ROUTE && !isPathReady(node, lid, held == NO_ROUTE)) {
        data[i] = (byte) held;
        whole = false;
      }
    }
    node.table.due.set(block, !whole);
    if (!node.table.holds(block, data)) {
      write(node, block, data);
    }
  }

  private int held(KnownNode node, int lid) {
    return lid == 0 || lid > tops[node.index] ? NO_ROUTE : node.table.port(lid);
  }

  /**
   * Whether all switches after this one on a LID's new path have their new entries.
   *
   * @param mayDrop whether an empty entry or a link that is not active will do as well
   */
  private boolean isPathReady(KnownNode from, int lid, boolean mayDrop) {
    KnownPort exit = from.port(routing.outPort(from.index, lid));
    while (exit.joinsSwitches()) {
      KnownNode next = requireNonNull(exit.peer).node;
      int wanted = routing.outPort(next.index, lid);
      int held = held(next, lid);
      boolean ready =
          mayDrop ? held == wanted || held == NO_ROUTE : held == wanted && !exit.awaitsActivation();
      if (!ready) {
        return false;
      }
      exit = next.port(wanted);
    }
    return true;
  }

  private void write(KnownNode node, int block, byte[] data) {
    sent = true;
    Consumer<SmpReply> then =
        reply -> {
          if (pass.check(reply, node.port(0), "its forwarding table")) {
            node.table.store(block, data);
          } else {
            node.table.forget(block);
            failed.add(node);
          }
        };
    pass.smps().set(node.port(0).agent, SmpFields.LINEAR_FORWARDING_TABLE, block, data, then);
  }

  /** A switch's top is raised only over blocks that we know, so it exposes only our own entries. */
  static void setSwitchInfo(ProgrammingPass pass, int topLid, int topMlid) {
    for (KnownNode node : pass.fabric().switches()) {
      int top = UnicastTableReader.top(node);
      if (top < topLid
          && !node.table.knows((top + 1) / LIDS_PER_BLOCK, topLid / LIDS_PER_BLOCK + 1)) {
        continue;
      }
      byte[] data = node.switchInfo.clone();
      SwitchInfo.LINEAR_FDB_TOP.set(data, topLid);
      SwitchInfo.LIFE_TIME_VALUE.set(data, pass.configuration().get(SmSetting.PACKET_LIFE_TIME));
      if (node.port(0).has(PortInfo.IS_MULTICAST_FDB_TOP_SUPPORTED)) {
        int most = SmpFields.FIRST_MULTICAST_LID + node.get(SwitchInfo.MULTICAST_FDB_CAP) - 1;
        SwitchInfo.MULTICAST_FDB_TOP.set(data, Math.min(topMlid, most));
      }
      if (Arrays.equals(data, node.switchInfo)) {
        node.managed = true;
        continue;
      }
      SwitchInfo.PORT_STATE_CHANGE.set(data, 0);
      Consumer<SmpReply> then =
          reply -> {
            node.managed = pass.check(reply, node.port(0), "its SwitchInfo");
            if (node.managed) {
              node.switchInfo = reply.data();
            }
          };
      pass.smps().set(node.port(0).agent, SmpFields.SWITCH_INFO, 0, data, then);
    }
    pass.smps().await();
  }
}
