package io.verbena.sm.sweep;

import io.verbena.packet.mad.SmpFields;
import io.verbena.packet.mad.SmpFields.SwitchInfo;
import io.verbena.sm.routing.CheckedRouting;
import io.verbena.sm.routing.MulticastTree;
import io.verbena.sm.sa.MulticastTreeMembers;
import io.verbena.sm.smp.SmpReply;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/** Keeps a tree for each multicast group, and sends switches the blocks that differ. */
final class MulticastTableWriter {
  private static final int MLIDS_PER_BLOCK = 32;
  private static final int PORTS_PER_POSITION = 16;
  private static final byte[] EMPTY = new byte[SmpFields.DATA_LENGTH];

  private final NavigableMap<Integer, Group> groups = new TreeMap<>();

  /** Every block that has held a group. A switch that is new to us gets them all. */
  private final BitSet blocks = new BitSet();

  private final BitSet dueBlocks = new BitSet();
  private @Nullable CheckedRouting routing;

  private record Group(MulticastTreeMembers members, MulticastTree tree) {}

  /** The masks that a switch is to have for 32 MLIDs and 16 ports. */
  @SuppressWarnings("ArrayRecordComponent")
  private record Update(KnownNode node, int block, int modifier, byte[] wanted) {
    byte @Nullable [] held() {
      return node.multicastBlocks.get(modifier);
    }

    /** The ports that the switch has now and is to keep. */
    byte[] pruned() {
      byte[] held = held();
      byte[] kept = new byte[wanted.length];
      for (int i = 0; held != null && i < kept.length; i++) {
        kept[i] = (byte) (held[i] & wanted[i]);
      }
      return kept;
    }
  }

  /** The highest MLID of any block that we have written. */
  int topMlid() {
    return SmpFields.FIRST_MULTICAST_LID + blocks.length() * MLIDS_PER_BLOCK - 1;
  }

  /** Has every block compared, for when a switch may have lost its table. */
  void checkAll() {
    dueBlocks.or(blocks);
  }

  /** Returns whether any block may have changed. */
  boolean program(ProgrammingPass pass, CheckedRouting current, List<MulticastTreeMembers> wanted) {
    plan(pass.fabric(), current, wanted);
    BitSet due = (BitSet) dueBlocks.clone();
    dueBlocks.clear();
    List<KnownNode> switches = pass.fabric().switches();
    List<Update> updates = new ArrayList<>();
    due.stream().forEach(block -> compare(pass, switches, block, updates));
    updates.stream().filter(update -> update.held() == null).forEach(update -> read(pass, update));
    pass.smps().await();
    // An old tree and a new one together may have a loop, so ports leave before any are added.
    BitSet unpruned = new BitSet();
    updates.forEach(update -> send(pass, update, update.pruned(), unpruned));
    pass.smps().await();
    for (Update update : updates) {
      if (!unpruned.get(update.block)) {
        send(pass, update, update.wanted, new BitSet());
      }
    }
    pass.smps().await();
    return !due.isEmpty();
  }

  /** The blocks of each switch, by its GUID and their attribute modifier. */
  static Map<Long, Map<Integer, byte[]>> snapshot(KnownFabric fabric) {
    Map<Long, Map<Integer, byte[]>> tables = new HashMap<>();
    fabric.switches().forEach(node -> tables.put(node.guid, Map.copyOf(node.multicastBlocks)));
    return tables;
  }

  private void plan(KnownFabric fabric, CheckedRouting current, List<MulticastTreeMembers> wanted) {
    boolean rerouted = !current.equals(routing);
    routing = current;
    Map<Integer, Group> old = new HashMap<>(groups);
    groups.clear();
    for (MulticastTreeMembers members : wanted) {
      Group group = old.remove(members.mlid());
      if (rerouted
          || group == null
          || !Arrays.equals(group.members.receivers(), members.receivers())
          || !Arrays.equals(group.members.sendOnly(), members.sendOnly())) {
        group = new Group(members, current.multicastTree(members.mlid(), lids(fabric, members)));
        dueBlocks.set(block(members.mlid()));
      }
      groups.put(members.mlid(), group);
    }
    old.keySet().forEach(mlid -> dueBlocks.set(block(mlid)));
    // A block below the top that we never wrote could hold an earlier master's trees.
    dueBlocks.set(blocks.length(), Math.max(blocks.length(), dueBlocks.length()));
    blocks.or(dueBlocks);
  }

  private static int[] lids(KnownFabric fabric, MulticastTreeMembers members) {
    return LongStream.concat(Arrays.stream(members.receivers()), Arrays.stream(members.sendOnly()))
        .mapToObj(fabric::endPort)
        .filter(Objects::nonNull)
        .mapToInt(port -> port.lid)
        .filter(lid -> lid != 0)
        .toArray();
  }

  private static int block(int mlid) {
    return (mlid - SmpFields.FIRST_MULTICAST_LID) / MLIDS_PER_BLOCK;
  }

  private void compare(
      ProgrammingPass pass, List<KnownNode> switches, int block, List<Update> updates) {
    Map<Integer, BitSet[]> portsByNode = ports(pass.fabric(), block);
    for (KnownNode node : switches) {
      BitSet[] ports = portsByNode.get(node.index);
      if (block * MLIDS_PER_BLOCK >= node.get(SwitchInfo.MULTICAST_FDB_CAP)) {
        if (ports != null) {
          pass.shortfalls().add(node + " has no room for some of the multicast groups.");
        }
        continue;
      }
      for (int position = 0; position <= node.portCount() / PORTS_PER_POSITION; position++) {
        Update update =
            new Update(
                node,
                block,
                position << 28 | block,
                ports == null ? EMPTY : masks(ports, position));
        if (!Arrays.equals(update.held(), update.wanted)) {
          updates.add(update);
        }
      }
    }
  }

  /** For each switch that a group of this block passes, the ports of each of the block's MLIDs. */
  private Map<Integer, BitSet[]> ports(KnownFabric fabric, int block) {
    Map<Integer, BitSet[]> byNode = new HashMap<>();
    int first = SmpFields.FIRST_MULTICAST_LID + block * MLIDS_PER_BLOCK;
    for (Group group : groups.subMap(first, first + MLIDS_PER_BLOCK).values()) {
      int slot = group.members.mlid() - first;
      for (int node : group.tree.switches()) {
        byNode.computeIfAbsent(node, _ -> new BitSet[MLIDS_PER_BLOCK])[slot] =
            group.tree.ports(node);
      }
      for (long guid : group.members.sendOnly()) {
        KnownPort sender = fabric.endPort(guid);
        KnownPort exit = sender == null || sender.node.isSwitch() ? sender : sender.peer;
        BitSet[] ports = exit == null ? null : byNode.get(exit.node.index);
        if (exit != null && ports != null && ports[slot] != null) {
          ports[slot].clear(exit.number);
        }
      }
    }
    return byNode;
  }

  private static byte[] masks(BitSet[] ports, int position) {
    ByteBuffer data = ByteBuffer.allocate(SmpFields.DATA_LENGTH);
    for (BitSet numbers : ports) {
      int mask = 0;
      for (int bit = 0; numbers != null && bit < PORTS_PER_POSITION; bit++) {
        mask |= numbers.get(position * PORTS_PER_POSITION + bit) ? 1 << bit : 0;
      }
      data.putChar((char) mask);
    }
    return data.array();
  }

  /** A block that cannot be read is emptied instead. */
  private static void read(ProgrammingPass pass, Update update) {
    Consumer<SmpReply> then =
        reply -> {
          if (reply.ok()) {
            update.node.multicastBlocks.put(update.modifier, reply.data());
          }
        };
    pass.smps()
        .get(
            update.node.port(0).agent, SmpFields.MULTICAST_FORWARDING_TABLE, update.modifier, then);
  }

  /** Notes the block in {@code unanswered} if the switch is silent. */
  private void send(ProgrammingPass pass, Update update, byte[] data, BitSet unanswered) {
    KnownNode node = update.node;
    if (Arrays.equals(node.multicastBlocks.put(update.modifier, data), data)) {
      return;
    }
    Consumer<SmpReply> then =
        reply -> {
          if (!pass.check(reply, node.port(0), "its multicast table")) {
            node.multicastBlocks.remove(update.modifier);
            dueBlocks.set(update.block);
          }
          if (!reply.answered()) {
            unanswered.set(update.block);
          }
        };
    pass.smps()
        .set(node.port(0).agent, SmpFields.MULTICAST_FORWARDING_TABLE, update.modifier, data, then);
  }
}
