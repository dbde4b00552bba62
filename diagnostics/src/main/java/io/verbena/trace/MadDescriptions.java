package io.verbena.trace;

import static java.util.Map.entry;

import io.verbena.packet.mad.CmFields;
import io.verbena.packet.mad.CmMessage;
import io.verbena.packet.mad.EchoMad;
import io.verbena.packet.mad.IpCmHeader;
import io.verbena.packet.mad.Mad;
import io.verbena.packet.mad.MadField;
import io.verbena.packet.mad.PmaFields;
import io.verbena.packet.mad.RejectReason;
import io.verbena.packet.mad.SaFields;
import io.verbena.packet.mad.SmpFields;
import io.verbena.packet.mad.VendorMad;
import io.verbena.sm.subnet.SubnetNode;
import java.nio.charset.StandardCharsets;
import java.util.HexFormat;
import java.util.Map;
import java.util.stream.IntStream;

/** Management datagrams in words. What their senders chose to put in them is made printable. */
public final class MadDescriptions {
  private static final int HEX_BYTES = 16;

  private static final Map<Integer, String> METHODS =
      Map.ofEntries(
          entry(Mad.METHOD_GET, "Get"),
          entry(Mad.METHOD_SET, "Set"),
          entry(Mad.METHOD_SEND, "Send"),
          entry(SmpFields.METHOD_TRAP, "Trap"),
          entry(SaFields.METHOD_REPORT, "Report"),
          entry(Mad.METHOD_TRAP_REPRESS, "TrapRepress"),
          entry(SaFields.METHOD_GET_TABLE, "GetTable"),
          entry(SaFields.METHOD_GET_MULTI, "GetMulti"),
          entry(SaFields.METHOD_DELETE, "Delete"));

  /** A management class: what its methods' names start with, and its attributes. */
  private record Kind(String prefix, Map<Integer, String> attributes) {}

  private static final Kind SUBNET =
      new Kind(
          "Subn",
          Map.ofEntries(
              entry(SmpFields.NOTICE, "Notice"),
              entry(SmpFields.NODE_DESCRIPTION, "NodeDescription"),
              entry(SmpFields.NODE_INFO, "NodeInfo"),
              entry(SmpFields.SWITCH_INFO, "SwitchInfo"),
              entry(SmpFields.GUID_INFO, "GUIDInfo"),
              entry(SmpFields.PORT_INFO, "PortInfo"),
              entry(SmpFields.PKEY_TABLE, "P_KeyTable"),
              entry(SmpFields.SL_TO_VL_TABLE, "SLtoVLMappingTable"),
              entry(SmpFields.VL_ARBITRATION_TABLE, "VLArbitrationTable"),
              entry(SmpFields.LINEAR_FORWARDING_TABLE, "LinearForwardingTable"),
              entry(SmpFields.MULTICAST_FORWARDING_TABLE, "MulticastForwardingTable"),
              entry(SmpFields.SM_INFO, "SMInfo")));

  private static final Kind ADMINISTRATION =
      new Kind(
          "SubnAdm",
          Map.ofEntries(
              entry(SaFields.ClassPortInfo.LAYOUT.attributeId(), "ClassPortInfo"),
              entry(SmpFields.NOTICE, "Notice"),
              entry(SaFields.InformInfo.LAYOUT.attributeId(), "InformInfo"),
              entry(SaFields.NodeRecord.LAYOUT.attributeId(), "NodeRecord"),
              entry(SaFields.PortInfoRecord.LAYOUT.attributeId(), "PortInfoRecord"),
              entry(SaFields.SwitchInfoRecord.LAYOUT.attributeId(), "SwitchInfoRecord"),
              entry(SaFields.SmInfoRecord.LAYOUT.attributeId(), "SMInfoRecord"),
              entry(SaFields.LinkRecord.LAYOUT.attributeId(), "LinkRecord"),
              entry(SaFields.ServiceRecord.LAYOUT.attributeId(), "ServiceRecord"),
              entry(SaFields.PathRecord.LAYOUT.attributeId(), "PathRecord"),
              entry(SaFields.McMemberRecord.LAYOUT.attributeId(), "MCMemberRecord"),
              entry(SaFields.MultiPathRecord.LAYOUT.attributeId(), "MultiPathRecord")));

  private static final Kind PERFORMANCE =
      new Kind(
          "Perf",
          Map.ofEntries(
              entry(PmaFields.CLASS_PORT_INFO, "ClassPortInfo"),
              entry(PmaFields.PORT_COUNTERS, "PortCounters"),
              entry(PmaFields.PORT_COUNTERS_EXTENDED, "PortCountersExtended")));

  private static final Kind VERBENA =
      new Kind(
          "Verbena",
          Map.of(VendorMad.EXTENSIONS_ATTRIBUTE, "Extensions", EchoMad.ATTRIBUTE, "Echo"));

  private MadDescriptions() {}

  static String summary(Mad mad) {
    CmMessage message = CmMessage.of(mad);
    return message == null ? general(mad) : "CM " + message + connection(message, mad);
  }

  private static String general(Mad mad) {
    int managementClass = mad.get(Mad.MGMT_CLASS);
    Kind kind =
        switch (managementClass) {
          case SmpFields.LID_ROUTED, SmpFields.DIRECTED_ROUTE -> SUBNET;
          case SaFields.MGMT_CLASS -> ADMINISTRATION;
          case PmaFields.MGMT_CLASS -> PERFORMANCE;
          default ->
              VendorMad.hasOui(managementClass) && mad.get(VendorMad.OUI) == VendorMad.VERBENA_OUI
                  ? VERBENA
                  : new Kind("Class 0x%02x ".formatted(managementClass), Map.of());
        };
    int method = mad.get(Mad.METHOD) & ~Mad.RESPONSE;
    int attribute = mad.get(Mad.ATTRIBUTE_ID);
    StringBuilder text = new StringBuilder(kind.prefix);
    text.append(METHODS.getOrDefault(method, "Method0x" + Integer.toHexString(method)));
    text.append(method == mad.get(Mad.METHOD) ? "(" : "Resp(");
    text.append(kind.attributes.getOrDefault(attribute, "0x" + Integer.toHexString(attribute)));
    text.append(')');
    if (mad.get(Mad.ATTRIBUTE_MODIFIER) != 0) {
      text.append(" modifier=").append(mad.getLong(Mad.ATTRIBUTE_MODIFIER));
    }
    boolean directed = managementClass == SmpFields.DIRECTED_ROUTE;
    if (directed) {
      byte[] path = mad.getBytes(SmpFields.INITIAL_PATH);
      text.append(" path=0");
      for (int hop = 1; hop <= Math.min(mad.get(SmpFields.HOP_COUNT), SmpFields.MAX_HOPS); hop++) {
        text.append(',').append(path[hop] & 0xFF);
      }
    }
    int status = mad.get(directed ? SmpFields.STATUS : Mad.STATUS);
    if (status != 0) {
      text.append(" status=0x").append(Integer.toHexString(status));
    } else if (kind.equals(SUBNET) && attribute == SmpFields.NODE_DESCRIPTION && mad.isResponse()) {
      text.append(" '").append(SubnetNode.printable(mad.getBytes(SmpFields.DATA))).append('\'');
    }
    return text.toString();
  }

  private static String connection(CmMessage message, Mad mad) {
    return switch (message) {
      case REQ -> request(mad);
      case REP ->
          pair(mad, CmFields.Rep.LOCAL_QPN, CmFields.Rep.STARTING_PSN)
              + data(mad, CmFields.Rep.PRIVATE_DATA);
      case REJ ->
          ": "
              + RejectReason.explain(mad.get(CmFields.Rej.REASON))
              + data(mad, CmFields.Rej.PRIVATE_DATA);
      case SIDR_REQ -> " " + service(message, mad);
      case SIDR_REP ->
          " status="
              + mad.get(CmFields.SidrRep.STATUS)
              + " qp="
              + HumanFormat.queuePair(mad.get(CmFields.SidrRep.QPN));
      case DREQ -> " qp=" + HumanFormat.queuePair(mad.get(CmFields.Dreq.REMOTE_QPN));
      case MRA, RTU, DREP -> "";
    };
  }

  private static String request(Mad mad) {
    MadField data =
        port(CmMessage.REQ, mad) < 0 ? CmFields.Req.PRIVATE_DATA : IpCmHeader.REQ.privateData;
    String pair = pair(mad, CmFields.Req.LOCAL_QPN, CmFields.Req.STARTING_PSN);
    return " " + service(CmMessage.REQ, mad) + pair + " mtu=" + pathMtu(mad) + data(mad, data);
  }

  private static String pair(Mad mad, MadField number, MadField psn) {
    return " qp=" + HumanFormat.queuePair(mad.get(number)) + " psn=" + mad.get(psn);
  }

  /** The bytes of a REQ's path MTU. */
  public static int pathMtu(Mad request) {
    return 128 << request.get(CmFields.Req.PATH_MTU);
  }

  /** What a REQ or SIDR_REQ asks for: a port of librdmacm, or else a service ID. */
  public static String service(CmMessage message, Mad mad) {
    int port = port(message, mad);
    return port < 0 ? "service 0x" + Long.toHexString(serviceId(message, mad)) : "port " + port;
  }

  private static int port(CmMessage message, Mad mad) {
    return (message == CmMessage.REQ ? IpCmHeader.REQ : IpCmHeader.SIDR_REQ)
        .port(serviceId(message, mad));
  }

  private static long serviceId(CmMessage message, Mad mad) {
    return mad.getLong(
        message == CmMessage.REQ ? CmFields.Req.SERVICE_ID : CmFields.SidrReq.SERVICE_ID);
  }

  private static String data(Mad mad, MadField field) {
    String data = privateData(mad, field);
    return data.isEmpty() ? "" : " data=" + data;
  }

  /** Private data up to its last byte that is not 0: in quotes if it is ASCII text, else in hex. */
  public static String privateData(Mad mad, MadField field) {
    byte[] bytes = mad.getBytes(field);
    int length = bytes.length;
    while (length > 0 && bytes[length - 1] == 0) {
      length--;
    }
    if (length == 0) {
      return "";
    }
    if (IntStream.range(0, length).allMatch(at -> bytes[at] >= ' ' && bytes[at] <= '~')) {
      return "'" + new String(bytes, 0, length, StandardCharsets.US_ASCII) + "'";
    }
    int shown = Math.min(length, HEX_BYTES);
    return "0x" + HexFormat.of().formatHex(bytes, 0, shown) + (shown < length ? "..." : "");
  }
}
