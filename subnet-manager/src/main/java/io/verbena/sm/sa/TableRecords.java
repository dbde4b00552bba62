package io.verbena.sm.sa;

import static io.verbena.sm.sa.InventoryRecords.put;
import static io.verbena.sm.sa.InventoryRecords.sharingLid;

import io.verbena.packet.mad.SaComponent;
import io.verbena.packet.mad.SaFields;
import io.verbena.packet.mad.SaFields.LftRecord;
import io.verbena.packet.mad.SaFields.MftRecord;
import io.verbena.packet.mad.SaFields.PKeyTableRecord;
import io.verbena.packet.mad.SaFields.SlToVlRecord;
import io.verbena.packet.mad.SaFields.VlArbitrationRecord;
import io.verbena.packet.mad.SmpFields.NodeInfo;
import io.verbena.packet.mad.SmpFields.SwitchInfo;
import io.verbena.sm.subnet.SubnetNode;
import io.verbena.sm.subnet.SubnetPort;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** The records that hold blocks of the tables that we programmed. */
final class TableRecords {
  private static final int LIDS_PER_BLOCK = 64;
  private static final int PKEYS_PER_BLOCK = 32;
  private static final int ARBITRATION_BLOCKS = 4;

  private TableRecords() {}

  static void forwarding(SaQuery query, SaResponse response) throws SaStatusException {
    for (SubnetPort port : query.endPorts(LftRecord.LID)) {
      SubnetNode node = port.node();
      int blocks = node.isSwitch() ? query.subnet.topLid() / LIDS_PER_BLOCK + 1 : 0;
      for (int block = 0; block < blocks; block++) {
        if (query.allows(LftRecord.BLOCK, block)) {
          byte[] record = response.blank(LftRecord.LID, port.lid());
          LftRecord.BLOCK.set(record, block);
          for (int i = 0; i < LIDS_PER_BLOCK; i++) {
            record[LftRecord.TABLE.offset() + i] = (byte) node.forward(block * LIDS_PER_BLOCK + i);
          }
          response.offer(query, record);
        }
      }
    }
  }

  static void multicast(Map<Long, Map<Integer, byte[]>> tables, SaQuery query, SaResponse response)
      throws SaStatusException {
    for (SubnetPort port : query.endPorts(MftRecord.LID)) {
      for (var block : new TreeMap<>(tables.getOrDefault(port.guid(), Map.of())).entrySet()) {
        byte[] record = response.blank(MftRecord.LID, port.lid());
        MftRecord.POSITION.set(record, block.getKey() >>> 28);
        MftRecord.BLOCK.set(record, block.getKey());
        put(block.getValue(), record, MftRecord.TABLE.offset());
        response.offer(query, record);
      }
    }
  }

  /** Only a trusted client may read P_Keys, since to know one is to be able to use it. */
  static void pkeys(SaQuery query, SaResponse response) throws SaStatusException {
    SaStatusException.unless(query.isTrusted(), SaFields.REQUEST_INVALID);
    for (SubnetPort endPort : query.endPorts(PKeyTableRecord.LID)) {
      for (SubnetPort port : named(endPort, query, PKeyTableRecord.PORT_NUM)) {
        char[] pkeys = port.pkeys();
        int size =
            port.isEndPort()
                ? port.node().get(NodeInfo.PARTITION_CAP)
                : SwitchInfo.PARTITION_ENFORCEMENT_CAP.get(port.node().switchInfo());
        for (int first = 0; first < size; first += PKEYS_PER_BLOCK) {
          byte[] record = response.blank(PKeyTableRecord.LID, port.lid());
          PKeyTableRecord.BLOCK.set(record, first / PKEYS_PER_BLOCK);
          PKeyTableRecord.PORT_NUM.set(record, port.number());
          ByteBuffer table = ByteBuffer.wrap(record).position(PKeyTableRecord.TABLE.offset());
          for (int i = first; i < Math.min(pkeys.length, first + PKEYS_PER_BLOCK); i++) {
            table.putChar(pkeys[i]);
          }
          response.offer(query, record);
        }
      }
    }
  }

  static void slToVl(SaQuery query, SaResponse response) throws SaStatusException {
    for (SubnetPort endPort : query.endPorts(SlToVlRecord.LID)) {
      List<SubnetPort> inputs = named(endPort, query, SlToVlRecord.INPUT_PORT);
      for (SubnetPort output : named(endPort, query, SlToVlRecord.OUTPUT_PORT)) {
        for (SubnetPort input : inputs) {
          byte[] record = response.blank(SlToVlRecord.LID, endPort.lid());
          if (endPort.node().isSwitch()) {
            SlToVlRecord.INPUT_PORT.set(record, input.number());
            SlToVlRecord.OUTPUT_PORT.set(record, output.number());
          }
          put(
              output.slToVl(endPort.node().isSwitch() ? input.number() : 0),
              record,
              SlToVlRecord.TABLE.offset());
          response.offer(query, record);
        }
      }
    }
  }

  static void vlArbitration(SaQuery query, SaResponse response) throws SaStatusException {
    for (SubnetPort endPort : query.endPorts(VlArbitrationRecord.LID)) {
      for (SubnetPort port : named(endPort, query, VlArbitrationRecord.PORT_NUM)) {
        for (int block = 1; block <= ARBITRATION_BLOCKS; block++) {
          byte[] record = response.blank(VlArbitrationRecord.LID, port.lid());
          VlArbitrationRecord.PORT_NUM.set(record, port.number());
          VlArbitrationRecord.BLOCK.set(record, block);
          put(port.vlArbitration(block), record, VlArbitrationRecord.TABLE.offset());
          response.offer(query, record);
        }
      }
    }
  }

  /** The ports that a port number picks. It means nothing on an adapter, whose LID says it all. */
  private static List<SubnetPort> named(SubnetPort endPort, SaQuery query, SaComponent number) {
    query.skipMatch(number);
    return sharingLid(endPort).stream()
        .filter(port -> !port.node().isSwitch() || query.allows(number, port.number()))
        .toList();
  }
}
