package io.verbena.trace;

import static java.util.Map.entry;

import io.verbena.packet.mad.Cm;
import io.verbena.packet.mad.CmMessage;
import io.verbena.packet.mad.Echo;
import io.verbena.packet.mad.Field;
import io.verbena.packet.mad.IpCm;
import io.verbena.packet.mad.Mad;
import io.verbena.packet.mad.Pma;
import io.verbena.packet.mad.RejectReason;
import io.verbena.packet.mad.Sa;
import io.verbena.packet.mad.Smp;
import io.verbena.packet.mad.Vendor;
import io.verbena.sm.subnet.Node;
import java.nio.charset.StandardCharsets;
import java.util.HexFormat;
import java.util.Map;
import java.util.stream.IntStream;

/** Management datagrams in words. What their senders chose to put in them is made printable. */
public final class Mads {
  private static final int HEX_BYTES = 16;

  private static final Map<Integer, String> METHODS =
      Map.of(
          Mad.METHOD_GET, "Get",
          Mad.METHOD_SET, "Set",
          Mad.METHOD_SEND, "Send",
          Smp.METHOD_TRAP, "Trap",
          Sa.METHOD_REPORT, "Report",
          Mad.METHOD_TRAP_REPRESS, "TrapRepress",
          Sa.METHOD_GET_TABLE, "GetTable",
          Sa.METHOD_GET_MULTI, "GetMulti",
          Sa.METHOD_DELETE, "Delete");

  /** A management class: what its methods' names start with, and its attributes. */
  private record Kind(String prefix, Map<Integer, String> attributes) {}

  private static final Kind SUBNET =
      new Kind(
          "Subn",
          Map.ofEntries(
              entry(Smp.NOTICE, "Notice"),
              entry(Smp.NODE_DESCRIPTION, "NodeDescription"),
              entry(Smp.NODE_INFO, "NodeInfo"),
              entry(Smp.SWITCH_INFO, "SwitchInfo"),
              entry(Smp.GUID_INFO, "GUIDInfo"),
              entry(Smp.PORT_INFO, "PortInfo"),
              entry(Smp.PKEY_TABLE, "P_KeyTable"),
              entry(Smp.SL_TO_VL_TABLE, "SLtoVLMappingTable"),
              entry(Smp.VL_ARBITRATION_TABLE, "VLArbitrationTable"),
              entry(Smp.LINEAR_FORWARDING_TABLE, "LinearForwardingTable"),
              entry(Smp.MULTICAST_FORWARDING_TABLE, "MulticastForwardingTable"),
              entry(Smp.SM_INFO, "SMInfo")));

  private static final Kind ADMINISTRATION =
      new Kind(
          "SubnAdm",
          Map.ofEntries(
              entry(Sa.ClassPortInfo.ID, "ClassPortInfo"),
              entry(Smp.NOTICE, "Notice"),
              entry(Sa.InformInfo.ID, "InformInfo"),
              entry(Sa.NodeRecord.ID, "NodeRecord"),
              entry(Sa.PortInfoRecord.ID, "PortInfoRecord"),
              entry(Sa.SwitchInfoRecord.ID, "SwitchInfoRecord"),
              entry(Sa.SmInfoRecord.ID, "SMInfoRecord"),
              entry(Sa.LinkRecord.ID, "LinkRecord"),
              entry(Sa.ServiceRecord.ID, "ServiceRecord"),
              entry(Sa.PathRecord.ID, "PathRecord"),
              entry(Sa.McMemberRecord.ID, "MCMemberRecord"),
              entry(Sa.MultiPathRecord.ID, "MultiPathRecord")));

  private static final Kind PERFORMANCE =
      new Kind(
          "Perf",
          Map.of(
              Pma.CLASS_PORT_INFO, "ClassPortInfo",
              Pma.PORT_COUNTERS, "PortCounters",
              Pma.PORT_COUNTERS_EXTENDED, "PortCountersExtended"));

  private static final Kind VERBENA =
      new Kind(
          "Verbena", Map.of(Vendor.EXTENSIONS_ATTRIBUTE, "Extensions", Echo.ATTRIBUTE, "Echo"));

  private Mads() {}

  static String summary(Mad mad) {
    CmMessage message = CmMessage.of(mad);
    return message == null ? general(mad) : "CM " + message + connection(message, mad);
  }

  private static String general(Mad mad) {
    int managementClass = mad.get(Mad.MGMT_CLASS);
    Kind kind =
        switch (managementClass) {
          case Smp.LID_ROUTED, Smp.DIRECTED_ROUTE -> SUBNET;
          case Sa.MGMT_CLASS -> ADMINISTRATION;
          case Pma.MGMT_CLASS -> PERFORMANCE;
          default ->
              Vendor.hasOui(managementClass) && mad.get(Vendor.OUI) == Vendor.VERBENA_OUI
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
    boolean directed = managementClass == Smp.DIRECTED_ROUTE;
    if (directed) {
      byte[] path = mad.getBytes(Smp.INITIAL_PATH);
      text.append(" path=0");
      for (int hop = 1; hop <= Math.min(mad.get(Smp.HOP_COUNT), Smp.MAX_HOPS); hop++) {
        text.append(',').append(path[hop] & 0xFF);
      }
    }
    int status = mad.get(directed ? Smp.STATUS : Mad.STATUS);
    if (status != 0) {
      text.append(" status=0x").append(Integer.toHexString(status));
    } else if (kind.equals(SUBNET) && attribute == Smp.NODE_DESCRIPTION && mad.isResponse()) {
      text.append(" '").append(Node.printable(mad.getBytes(Smp.DATA))).append('\'');
    }
    return text.toString();
  }

  private static String connection(CmMessage message, Mad mad) {
    return switch (message) {
      case REQ ->
          " "
              + service(message, mad)
              + pair(mad, Cm.Req.LOCAL_QPN, Cm.Req.STARTING_PSN)
              + " mtu="
              + pathMtu(mad)
              + data(mad, port(message, mad) < 0 ? Cm.Req.PRIVATE_DATA : IpCm.REQ.privateData);
      case REP -> pair(mad, Cm.Rep.LOCAL_QPN, Cm.Rep.STARTING_PSN) + data(mad, Cm.Rep.PRIVATE_DATA);
      case REJ ->
          ": " + RejectReason.explain(mad.get(Cm.Rej.REASON)) + data(mad, Cm.Rej.PRIVATE_DATA);
      case SIDR_REQ -> " " + service(message, mad);
      case SIDR_REP ->
          " status="
              + mad.get(Cm.SidrRep.STATUS)
              + " qp="
              + Words.queuePair(mad.get(Cm.SidrRep.QPN));
      case DREQ -> " qp=" + Words.queuePair(mad.get(Cm.Dreq.REMOTE_QPN));
      case MRA, RTU, DREP -> "";
    };
  }

  private static String pair(Mad mad, Field number, Field psn) {
    return " qp=" + Words.queuePair(mad.get(number)) + " psn=" + mad.get(psn);
  }

  /** The bytes of a REQ's path MTU. */
  public static int pathMtu(Mad request) {
    return 128 << request.get(Cm.Req.PATH_MTU);
  }

  /** What a REQ or SIDR_REQ asks for: a port of librdmacm, or else a service ID. */
  public static String service(CmMessage message, Mad mad) {
    int port = port(message, mad);
    return port < 0 ? "service 0x" + Long.toHexString(serviceId(message, mad)) : "port " + port;
  }

  private static int port(CmMessage message, Mad mad) {
    return (message == CmMessage.REQ ? IpCm.REQ : IpCm.SIDR_REQ).port(serviceId(message, mad));
  }

  private static long serviceId(CmMessage message, Mad mad) {
    return mad.getLong(message == CmMessage.REQ ? Cm.Req.SERVICE_ID : Cm.SidrReq.SERVICE_ID);
  }

  private static String data(Mad mad, Field field) {
    String data = privateData(mad, field);
    return data.isEmpty() ? "" : " data=" + data;
  }

  /** Private data up to its last byte that is not 0: in quotes if it is ASCII text, else in hex. */
  public static String privateData(Mad mad, Field field) {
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
