package io.verbena.fabric.node;

import io.verbena.packet.mad.Mad;
import io.verbena.packet.mad.MadField;
import io.verbena.packet.mad.SmpFields;
import io.verbena.packet.mad.SmpFields.SwitchInfo;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;

/**
 * A switch's SwitchInfo, and its linear and multicast forwarding tables. They grow as they are set.
 */
final class ForwardingTables {
  private static final int NO_PORT = 0xFF;
  private static final int LINEAR_CAPACITY = SmpFields.MAX_UNICAST_LID + 1;
  private static final int LINEAR_BLOCK = 64;
  private static final int MULTICAST_CAPACITY = 4096;
  private static final int MULTICAST_BLOCK = 32;

  private static final List<MadField> SETTABLE =
      List.of(SwitchInfo.LINEAR_FDB_TOP, SwitchInfo.LIFE_TIME_VALUE, SwitchInfo.MULTICAST_FDB_TOP);

  private final byte[] info = new byte[SwitchInfo.LENGTH];
  private byte[] linear = {};
  private int linearTop;
  private int multicastTop;

  /** For each 16 ports, a mask for each group. */
  private final char[][] multicast;

  ForwardingTables(int ports, int partitions) {
    multicast = new char[ports / Character.SIZE + 1][0];
    SwitchInfo.LINEAR_FDB_CAP.set(info, LINEAR_CAPACITY);
    SwitchInfo.MULTICAST_FDB_CAP.set(info, MULTICAST_CAPACITY);
    SwitchInfo.PARTITION_ENFORCEMENT_CAP.set(info, partitions);
    SwitchInfo.INBOUND_ENFORCEMENT_CAP.set(info, 1);
    SwitchInfo.OUTBOUND_ENFORCEMENT_CAP.set(info, 1);
    SwitchInfo.ENHANCED_PORT_0.set(info, 1);
  }

  int portFor(int lid) {
    return lid <= linearTop && lid < linear.length ? linear[lid] & 0xFF : NO_PORT;
  }

  /** A MulticastFDBTop of 0 has not been set, and limits nothing. */
  boolean isMember(int lid, int port) {
    char[] masks = multicast[port / Character.SIZE];
    int group = lid - SmpFields.FIRST_MULTICAST_LID;
    return (multicastTop == 0 || lid <= multicastTop)
        && group < masks.length
        && (masks[group] >> port % Character.SIZE & 1) != 0;
  }

  void notePortStateChange() {
    SwitchInfo.PORT_STATE_CHANGE.set(info, 1);
  }

  int manage(SmpRequest request) {
    return switch (request.attribute()) {
      case SmpFields.SWITCH_INFO -> switchInfo(request);
      case SmpFields.LINEAR_FORWARDING_TABLE -> linearBlock(request);
      case SmpFields.MULTICAST_FORWARDING_TABLE -> multicastBlock(request);
      default -> Mad.UNSUPPORTED_ATTRIBUTE;
    };
  }

  private int switchInfo(SmpRequest request) {
    byte[] wanted = request.given();
    boolean valid = !request.isSet() || SwitchInfo.LINEAR_FDB_TOP.get(wanted) < LINEAR_CAPACITY;
    if (request.isSet() && valid) {
      SETTABLE.forEach(field -> field.set(info, field.get(wanted)));
      if (SwitchInfo.PORT_STATE_CHANGE.get(wanted) != 0) {
        SwitchInfo.PORT_STATE_CHANGE.set(info, 0);
      }
      linearTop = SwitchInfo.LINEAR_FDB_TOP.get(info);
      multicastTop = SwitchInfo.MULTICAST_FDB_TOP.get(info);
    }
    request.answer().put(info);
    return valid ? 0 : Mad.INVALID_FIELD;
  }

  private int linearBlock(SmpRequest request) {
    if (Integer.compareUnsigned(request.modifier(), LINEAR_CAPACITY / LINEAR_BLOCK) >= 0) {
      return Mad.INVALID_FIELD;
    }
    int first = request.modifier() * LINEAR_BLOCK;
    if (first >= linear.length) {
      int known = linear.length;
      linear = Arrays.copyOf(linear, first + LINEAR_BLOCK);
      Arrays.fill(linear, known, linear.length, (byte) NO_PORT);
    }
    if (request.isSet()) {
      System.arraycopy(request.given(), 0, linear, first, LINEAR_BLOCK);
    }
    request.answer().put(linear, first, LINEAR_BLOCK);
    return 0;
  }

  private int multicastBlock(SmpRequest request) {
    int position = request.modifier() >>> 28;
    int first = (request.modifier() & 0x1FF) * MULTICAST_BLOCK;
    if (position >= multicast.length || first >= MULTICAST_CAPACITY) {
      return Mad.INVALID_FIELD;
    }
    if (first >= multicast[position].length) {
      multicast[position] = Arrays.copyOf(multicast[position], first + MULTICAST_BLOCK);
    }
    if (request.isSet()) {
      ByteBuffer.wrap(request.given())
          .asCharBuffer()
          .get(multicast[position], first, MULTICAST_BLOCK);
    }
    request.answer().asCharBuffer().put(multicast[position], first, MULTICAST_BLOCK);
    return 0;
  }
}
