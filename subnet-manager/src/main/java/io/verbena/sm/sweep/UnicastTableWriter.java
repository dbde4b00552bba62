package io.verbena.sm.sweep;

import io.verbena.packet.mad.SmpFields;
import io.verbena.packet.mad.SmpFields.PortInfo;
import io.verbena.packet.mad.SmpFields.SwitchInfo;
import io.verbena.sm.routing.CheckedRouting;
import io.verbena.sm.settings.SmSetting;
import io.verbena.sm.smp.SmpReply;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.function.Consumer;

/** Sends switches the blocks of their forwarding tables that they lack, and their SwitchInfo. */
final class UnicastTableWriter {
  private UnicastTableWriter() {}

  /** Notes what a new routing changes. */
  static void plan(List<KnownNode> switches, CheckedRouting.Changes changes) {
    for (KnownNode node : switches) {
      if (node.dueBlocks != null) {
        node.dueBlocks.or(changes.blocks(node.index));
      }
    }
  }

  /** Sends each block to all these switches in turn, so that no one agent holds up the window. */
  static void program(ProgrammingPass pass, List<KnownNode> switches, CheckedRouting routing) {
    int blocks = routing.blockCount();
    byte[] data = new byte[SmpFields.DATA_LENGTH];
    for (KnownNode node : switches) {
      if (node.dueBlocks == null) {
        node.dueBlocks = new BitSet();
        node.dueBlocks.set(0, blocks);
      }
    }
    for (int block = 0; block < blocks; block++) {
      for (KnownNode node : switches) {
        BitSet due = node.dueBlocks;
        if (due != null && due.get(block)) {
          routing.copyBlock(node.index, block, data);
          int sent = block;
          due.clear(sent);
          pass.set(
              node.port(0), SmpFields.LINEAR_FORWARDING_TABLE, sent, data, () -> due.set(sent));
        }
      }
    }
    pass.smps().await();
  }

  /** SwitchInfo is set after the tables, so that a raised top exposes only our own entries. */
  static void setSwitchInfo(
      ProgrammingPass pass, List<KnownNode> switches, int topLid, int topMlid) {
    for (KnownNode node : switches) {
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
