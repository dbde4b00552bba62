package io.verbena.sm.sa;

import io.verbena.packet.mad.MadField;
import io.verbena.packet.mad.SaComponent;
import io.verbena.packet.mad.SaFields.LinkRecord;
import io.verbena.packet.mad.SaFields.NodeRecord;
import io.verbena.packet.mad.SaFields.PortInfoRecord;
import io.verbena.packet.mad.SaFields.SmInfoRecord;
import io.verbena.packet.mad.SaFields.SwitchInfoRecord;
import io.verbena.packet.mad.SmpFields.PortInfo;
import io.verbena.sm.election.SmDescription;
import io.verbena.sm.subnet.LinkSpeed;
import io.verbena.sm.subnet.SubnetPort;
import java.util.List;

/** The records that say what the subnet is made of. */
final class InventoryRecords {
  private static final int QDR = 4;

  private InventoryRecords() {}

  static void nodes(SaQuery query, SaResponse response) throws SaStatusException {
    List<SubnetPort> ports =
        query.has(NodeRecord.PORT_GUID) && !query.has(NodeRecord.LID)
            ? query.visible(query.subnet.portWithGuid(NodeRecord.PORT_GUID.getLong(query.record())))
            : query.endPorts(NodeRecord.LID);
    for (SubnetPort port : ports) {
      byte[] record = response.blank(NodeRecord.LID, port.lid());
      put(port.node().nodeInfo(port), record, NodeRecord.NODE_INFO);
      put(port.node().description(), record, NodeRecord.DESCRIPTION.offset());
      response.offer(query, record);
    }
  }

  static void ports(SaQuery query, SaResponse response) throws SaStatusException {
    boolean byBits = (query.modifier() & PortInfoRecord.MATCH_CAPABILITY_BITS) != 0;
    if (byBits) {
      query.skipMatch(PortInfoRecord.CAPABILITY_MASK, PortInfoRecord.CAPABILITY_MASK_2);
    }
    for (SubnetPort endPort : query.endPorts(PortInfoRecord.LID)) {
      for (SubnetPort port : sharingLid(endPort)) {
        byte[] record = response.blank(PortInfoRecord.LID, port.lid());
        PortInfoRecord.PORT_NUM.set(record, port.number());
        PortInfoRecord.OPTIONS.set(record, query.get(PortInfoRecord.OPTIONS, 0));
        put(shownPortInfo(query, port), record, PortInfoRecord.PORT_INFO);
        if (!byBits
            || (hasBits(query, record, PortInfoRecord.CAPABILITY_MASK)
                && hasBits(query, record, PortInfoRecord.CAPABILITY_MASK_2))) {
          response.offer(query, record);
        }
      }
    }
  }

  private static boolean hasBits(SaQuery query, byte[] record, SaComponent mask) {
    return (query.get(mask, 0) & ~mask.get(record)) == 0;
  }

  /** The M_Key is hidden before matching, so that a query cannot test a guess at it. */
  private static byte[] shownPortInfo(SaQuery query, SubnetPort port) {
    byte[] info = port.portInfo();
    if (!query.isTrusted()) {
      PortInfo.M_KEY.set(info, 0);
    }
    if ((query.get(PortInfoRecord.OPTIONS, 0) & PortInfoRecord.KNOWS_EXTENDED_SPEEDS) == 0
        && port.speed().compareTo(LinkSpeed.QDR) > 0) {
      // An older client reads only these fields, so they show the fastest speed that it knows.
      for (MadField speeds : List.of(PortInfo.LINK_SPEED_SUPPORTED, PortInfo.LINK_SPEED_ENABLED)) {
        speeds.set(info, speeds.get(info) | QDR);
      }
      PortInfo.LINK_SPEED_ACTIVE.set(info, QDR);
    }
    return info;
  }

  static void switches(SaQuery query, SaResponse response) throws SaStatusException {
    for (SubnetPort port : query.endPorts(SwitchInfoRecord.LID)) {
      if (port.node().isSwitch()) {
        byte[] record = response.blank(SwitchInfoRecord.LID, port.lid());
        put(port.node().switchInfo(), record, SwitchInfoRecord.SWITCH_INFO);
        response.offer(query, record);
      }
    }
  }

  static void links(SaQuery query, SaResponse response) throws SaStatusException {
    query.skipMatch(LinkRecord.TO_LID);
    SubnetPort wanted = query.subnet.portWithLid(query.get(LinkRecord.TO_LID));
    for (SubnetPort endPort : query.endPorts(LinkRecord.FROM_LID)) {
      for (SubnetPort port : sharingLid(endPort)) {
        SubnetPort peer = port.peer();
        if (peer != null
            && (!query.has(LinkRecord.TO_LID) || peer.endPort().equals(wanted))
            && query.sees(peer)) {
          byte[] record = response.blank(LinkRecord.FROM_LID, port.lid());
          LinkRecord.FROM_PORT.set(record, port.number());
          LinkRecord.TO_PORT.set(record, peer.number());
          LinkRecord.TO_LID.set(record, peer.lid());
          response.offer(query, record);
        }
      }
    }
  }

  static void managers(List<SmDescription> managers, SaQuery query, SaResponse response)
      throws SaStatusException {
    for (SubnetPort port : query.endPorts(SmInfoRecord.LID)) {
      for (SmDescription manager : managers) {
        if (manager.guid() == port.guid()) {
          byte[] record = response.blank(SmInfoRecord.LID, port.lid());
          put(manager.smInfo(0), record, SmInfoRecord.SM_INFO);
          response.offer(query, record);
        }
      }
    }
  }

  /** The ports that share an end port's LID. */
  static List<SubnetPort> sharingLid(SubnetPort endPort) {
    return endPort.node().isSwitch() ? endPort.node().ports() : List.of(endPort);
  }

  static void put(byte[] attribute, byte[] record, int offset) {
    System.arraycopy(attribute, 0, record, offset, attribute.length);
  }
}
