package io.verbena.fabric.node;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.verbena.fabric.cable.VlArbiter;
import io.verbena.packet.mad.Mad;
import io.verbena.packet.mad.SaFields;
import io.verbena.packet.mad.SmpFields;
import io.verbena.packet.mad.SmpFields.NodeInfo;
import io.verbena.packet.mad.SmpFields.PortInfo;
import io.verbena.packet.mad.VendorMad;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import org.jspecify.annotations.Nullable;

/** A node's subnet management agent: it answers Gets and Sets. */
record SubnetManagementAgent(FabricNode node, EndPortAttributes end) {
  private static final int LOW_TABLE = 1;
  private static final int HIGH_TABLE = 3;

  /** Turns a request into its response. */
  void answer(Mad smp, int entryPort) {
    SmpRequest request = new SmpRequest(smp, entryPort);
    boolean hidesKey = end.hidesKeyFrom(smp);
    int status =
        smp.get(Mad.CLASS_VERSION) != SmpFields.CLASS_VERSION
            ? SaFields.BAD_VERSION
            : manage(request);
    if (hidesKey && request.attribute() == SmpFields.PORT_INFO) {
      PortInfo.M_KEY.set(request.answer().array(), 0);
    }
    smp.set(Mad.METHOD, Mad.METHOD_GET_RESPONSE)
        .set(Mad.STATUS, status)
        .set(SmpFields.DATA, request.answer().array());
    if (smp.get(Mad.MGMT_CLASS) == SmpFields.DIRECTED_ROUTE) {
      smp.set(SmpFields.RETURNING, 1);
    }
  }

  private int manage(SmpRequest request) {
    return switch (request.attribute()) {
      case SmpFields.NODE_INFO -> nodeInfo(request);
      case SmpFields.NODE_DESCRIPTION -> description(request);
      case SmpFields.PORT_INFO -> portInfo(request);
      case SmpFields.GUID_INFO -> end.guidInfo(request);
      case SmpFields.PKEY_TABLE -> pkeys(request);
      case SmpFields.SL_TO_VL_TABLE -> slToVl(request);
      case SmpFields.VL_ARBITRATION_TABLE -> arbitration(request);
      default -> node.manage(request);
    };
  }

  private int nodeInfo(SmpRequest request) {
    NodeIdentity identity = node.identity;
    byte[] info = request.answer().array();
    NodeInfo.BASE_VERSION.set(info, Mad.CURRENT_BASE_VERSION);
    NodeInfo.CLASS_VERSION.set(info, SmpFields.CLASS_VERSION);
    NodeInfo.NODE_TYPE.set(info, identity.type());
    NodeInfo.NUM_PORTS.set(info, identity.ports());
    NodeInfo.SYSTEM_IMAGE_GUID.set(info, identity.nodeGuid());
    NodeInfo.NODE_GUID.set(info, identity.nodeGuid());
    NodeInfo.PORT_GUID.set(info, identity.portGuid());
    NodeInfo.PARTITION_CAP.set(info, FabricNode.END_PORT_PARTITIONS);
    NodeInfo.LOCAL_PORT_NUM.set(info, request.entryPort());
    NodeInfo.VENDOR_ID.set(info, VendorMad.VERBENA_OUI);
    return readOnly(request);
  }

  private static int readOnly(SmpRequest request) {
    return request.isSet() ? Mad.UNSUPPORTED_ATTRIBUTE : 0;
  }

  private int description(SmpRequest request) {
    // The encoder stops before a character that does not fit.
    UTF_8.newEncoder().encode(CharBuffer.wrap(node.identity.description()), request.answer(), true);
    return readOnly(request);
  }

  /** A switch is told which port; an adapter means the one that was asked. */
  private @Nullable NodePort port(int number) {
    return node.port(node instanceof Switch ? number : node.identity.portNumber());
  }

  private int portInfo(SmpRequest request) {
    int number = request.modifier() & 0xFF;
    NodePort port = number == 0 ? port(0) : node.port(number);
    if (port == null) {
      return number <= node.identity.ports() && !request.isSet()
          ? otherPort(request)
          : Mad.INVALID_FIELD;
    }
    boolean isEnd = port.number == node.identity.portNumber();
    boolean valid =
        !request.isSet()
            || (port.accepts(request.given()) && (!isEnd || end.accepts(request.given())));
    if (request.isSet() && valid) {
      port.apply(request.given());
      if (isEnd) {
        end.apply(request.given());
      }
    }
    byte[] info = port.describe();
    if (isEnd) {
      end.describe(info);
    }
    PortInfo.LOCAL_PORT_NUM.set(info, request.entryPort());
    request.answer().put(info);
    return valid ? 0 : Mad.INVALID_FIELD;
  }

  /** An adapter's ports are apart, and each sees the others as down. */
  private static int otherPort(SmpRequest request) {
    byte[] info = request.answer().array();
    PortInfo.LOCAL_PORT_NUM.set(info, request.entryPort());
    PortInfo.PORT_STATE.set(info, PortInfo.DOWN);
    PortInfo.PHYSICAL_STATE.set(info, NodePort.POLLING);
    return 0;
  }

  private int pkeys(SmpRequest request) {
    NodePort port = port(request.modifier() >>> 16);
    int block = request.modifier() & 0xFFFF;
    if (port == null || block >= port.pkeys.blocks()) {
      return Mad.INVALID_FIELD;
    }
    if (request.isSet()) {
      port.pkeys.write(block, ByteBuffer.wrap(request.given()));
      if (port.number == node.identity.portNumber()) {
        end.publish(false);
      }
    }
    port.pkeys.read(block, request.answer());
    return 0;
  }

  private int slToVl(SmpRequest request) {
    NodePort out = port(request.modifier() & 0xFF);
    int input = node instanceof Switch ? request.modifier() >> 8 & 0xFF : 0;
    if (out == null || input > node.identity.ports()) {
      return Mad.INVALID_FIELD;
    }
    if (request.isSet()) {
      out.slToVl(input, ByteBuffer.wrap(request.given()).getLong());
    }
    request.answer().putLong(out.slToVl(input));
    return 0;
  }

  private int arbitration(SmpRequest request) {
    NodePort port = port(request.modifier() & 0xFFFF);
    int block = request.modifier() >>> 16;
    if (port == null || (block != LOW_TABLE && block != HIGH_TABLE)) {
      return Mad.INVALID_FIELD;
    }
    VlArbiter.Table table =
        block == LOW_TABLE ? port.link.arbiter().low() : port.link.arbiter().high();
    if (request.isSet()) {
      table.set(request.given());
    }
    request.answer().put(table.get());
    return 0;
  }
}
