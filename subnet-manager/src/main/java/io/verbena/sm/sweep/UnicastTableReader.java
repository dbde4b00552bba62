package io.verbena.sm.sweep;

import static io.verbena.sm.routing.CheckedRouting.LIDS_PER_BLOCK;

import io.verbena.packet.mad.SmpFields;
import io.verbena.packet.mad.SmpFields.SwitchInfo;
import io.verbena.sm.routing.CheckedRouting;
import io.verbena.sm.smp.SmpExchange;
import io.verbena.sm.smp.SmpReply;
import java.util.List;
import java.util.function.Consumer;

/** Reads the blocks of forwarding tables that switches use and that we do not know. */
final class UnicastTableReader {
  private UnicastTableReader() {}

  /** The highest LID that a switch forwards. */
  static int top(KnownNode node) {
    return node.get(SwitchInfo.LINEAR_FDB_TOP);
  }

  /** The port by which a switch forwards a LID now. An entry that was not read counts as none. */
  static int port(KnownNode node, int lid) {
    int port = lid > top(node) ? InstalledTable.UNKNOWN : node.table.port(lid);
    return port == InstalledTable.UNKNOWN ? CheckedRouting.NO_ROUTE : port;
  }

  /** As {@link #read}, with a few more attempts for the blocks that were not given. */
  static void readAll(SmpExchange smps, List<KnownNode> switches, int topLid) {
    SweepFailures unread = new SweepFailures();
    do {
      read(smps, switches, topLid, unread);
    } while (unread.retry(false));
  }

  /** Asks all switches for each block in turn, so that no one agent holds up the window. */
  static void read(SmpExchange smps, List<KnownNode> switches, int topLid, SweepFailures failures) {
    int blocks = topLid / LIDS_PER_BLOCK + 1;
    switches.forEach(node -> node.table.cover(blocks));
    List<KnownNode> unread =
        switches.stream().filter(node -> top(node) > 0 && !node.table.knows(0, blocks)).toList();
    for (int block = 0; block < blocks; block++) {
      for (KnownNode node : unread) {
        if (!node.table.knows(block) && block * LIDS_PER_BLOCK <= top(node)) {
          read(smps, node, block, failures);
        }
      }
    }
    smps.await();
  }

  private static void read(SmpExchange smps, KnownNode node, int block, SweepFailures failures) {
    Consumer<SmpReply> then =
        reply -> {
          if (reply.ok()) {
            node.table.store(block, reply.data());
          } else {
            failures.add(node + " " + reply.failure("its forwarding table") + ".");
          }
        };
    smps.get(node.port(0).agent, SmpFields.LINEAR_FORWARDING_TABLE, block, then);
  }
}
