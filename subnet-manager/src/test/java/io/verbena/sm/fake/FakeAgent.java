package io.verbena.sm.fake;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.verbena.packet.mad.Mad;
import io.verbena.packet.mad.MadField;
import io.verbena.packet.mad.SmpFields;
import io.verbena.packet.mad.SmpFields.NodeInfo;
import io.verbena.packet.mad.SmpFields.PortInfo;
import io.verbena.packet.mad.SmpFields.SwitchInfo;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;

/** A node's subnet management agent at work on one SMP. It refuses what a real one would. */
final class FakeAgent {
  private static final List<MadField> OF_END_PORTS =
      List.of(
          PortInfo.M_KEY,
          PortInfo.GID_PREFIX,
          PortInfo.LID,
          PortInfo.MASTER_SM_LID,
          PortInfo.M_KEY_LEASE_PERIOD,
          PortInfo.M_KEY_PROTECT_BITS,
          PortInfo.LMC,
          PortInfo.MASTER_SM_SL,
          PortInfo.SUBNET_TIMEOUT);
  private static final List<MadField> OF_ALL_PORTS =
      List.of(
          PortInfo.NEIGHBOR_MTU,
          PortInfo.VL_HIGH_LIMIT,
          PortInfo.VL_STALL_COUNT,
          PortInfo.HOQ_LIFE,
          PortInfo.PARTITION_ENFORCEMENT_INBOUND,
          PortInfo.PARTITION_ENFORCEMENT_OUTBOUND,
          PortInfo.LOCAL_PHY_ERRORS,
          PortInfo.OVERRUN_ERRORS);

  private final FakePort entry;
  private final FakeNode node;
  private final boolean isSet;
  private final int modifier;
  private final byte[] data;
  private final long key;

  /** Reads an SMP that came in by {@code entry}. */
  FakeAgent(FakePort entry, byte[] smp) {
    this.entry = entry;
    node = entry.node;
    isSet = Mad.METHOD.get(smp) == Mad.METHOD_SET;
    modifier = Mad.ATTRIBUTE_MODIFIER.get(smp);
    data =
        Arrays.copyOfRange(
            smp, SmpFields.DATA_OFFSET, SmpFields.DATA_OFFSET + SmpFields.DATA_LENGTH);
    key = SmpFields.M_KEY.getLong(smp);
  }

  private boolean hasKey() {
    long wanted = entry.endPort().get(PortInfo.M_KEY);
    return wanted == 0 || wanted == key;
  }

  /** Whether the M_Key check lets the SMP in. If not, it counts the violation. */
  boolean admits() {
    FakePort port = entry.endPort();
    if (hasKey() || (!isSet && port.get(PortInfo.M_KEY_PROTECT_BITS) < 2)) {
      return true;
    }
    port.with(PortInfo.M_KEY_VIOLATIONS, port.get(PortInfo.M_KEY_VIOLATIONS) + 1);
    return false;
  }

  /** Does what the SMP asks, puts the attribute into {@code response}, and returns the status. */
  int answer(int attribute, byte[] response) {
    int status =
        switch (attribute) {
          case SmpFields.NODE_DESCRIPTION -> readOnly(node.name.getBytes(UTF_8));
          case SmpFields.NODE_INFO -> nodeInfo();
          case SmpFields.GUID_INFO ->
              readOnly(ByteBuffer.allocate(8).putLong(entry.guid()).array());
          case SmpFields.PORT_INFO -> portInfo();
          case SmpFields.PKEY_TABLE -> pkeyTable();
          case SmpFields.SL_TO_VL_TABLE -> slToVl();
          case SmpFields.VL_ARBITRATION_TABLE -> vlArbitration();
          default -> node.isSwitch() ? ofSwitch(attribute) : Mad.UNSUPPORTED_ATTRIBUTE;
        };
    System.arraycopy(data, 0, response, SmpFields.DATA_OFFSET, data.length);
    return status;
  }

  private int ofSwitch(int attribute) {
    return switch (attribute) {
      case SmpFields.SWITCH_INFO -> switchInfo();
      case SmpFields.LINEAR_FORWARDING_TABLE ->
          modifier < 0 || modifier * 64L >= node.get(SwitchInfo.LINEAR_FDB_CAP)
              ? Mad.INVALID_FIELD
              : exchange(node.forwarding, modifier * 64);
      case SmpFields.MULTICAST_FORWARDING_TABLE ->
          (modifier & 0x1FF) * 32L >= node.get(SwitchInfo.MULTICAST_FDB_CAP)
                  || !node.hasPort((modifier >>> 28) * 16)
              ? Mad.INVALID_FIELD
              : exchange(node.multicast.computeIfAbsent(modifier, _ -> new byte[64]), 0);
      default -> Mad.UNSUPPORTED_ATTRIBUTE;
    };
  }

  private int show(byte[] value) {
    System.arraycopy(Arrays.copyOf(value, data.length), 0, data, 0, data.length);
    return 0;
  }

  private int readOnly(byte[] value) {
    return isSet ? Mad.UNSUPPORTED_ATTRIBUTE : show(value);
  }

  private int exchange(byte[] table, int offset) {
    if (isSet) {
      System.arraycopy(data, 0, table, offset, data.length);
    }
    System.arraycopy(table, offset, data, 0, data.length);
    return 0;
  }

  private int nodeInfo() {
    byte[] info = node.nodeInfo.clone();
    NodeInfo.PORT_GUID.set(info, entry.guid());
    NodeInfo.LOCAL_PORT_NUM.set(info, entry.number);
    return readOnly(info);
  }

  private int switchInfo() {
    if (isSet) {
      if (SwitchInfo.LINEAR_FDB_TOP.get(data) >= node.get(SwitchInfo.LINEAR_FDB_CAP)) {
        return Mad.INVALID_FIELD;
      }
      for (MadField field :
          List.of(
              SwitchInfo.LINEAR_FDB_TOP,
              SwitchInfo.LIFE_TIME_VALUE,
              SwitchInfo.MULTICAST_FDB_TOP)) {
        node.with(field, field.get(data));
      }
      if (SwitchInfo.PORT_STATE_CHANGE.get(data) == 1) {
        node.with(SwitchInfo.PORT_STATE_CHANGE, 0);
      }
    }
    return show(node.switchInfo);
  }

  private int portInfo() {
    int number = modifier & 0xFF;
    if (number == 0 && !node.isSwitch()) {
      number = entry.number;
    }
    if (!node.hasPort(number)) {
      return Mad.INVALID_FIELD;
    }
    FakePort port = node.port(number);
    boolean keyHidden = !hasKey() && port.get(PortInfo.M_KEY_PROTECT_BITS) == 1;
    boolean valid = !isSet || isValidFor(port);
    if (isSet && valid) {
      store(port);
    }
    show(port.portInfo);
    PortInfo.LOCAL_PORT_NUM.set(data, entry.number);
    if (keyHidden) {
      PortInfo.M_KEY.set(data, 0);
    }
    return valid ? 0 : Mad.INVALID_FIELD;
  }

  private boolean isValidFor(FakePort port) {
    FakePort peer = port.peer;
    boolean stateValid =
        switch (PortInfo.PORT_STATE.get(data)) {
          case 0, PortInfo.DOWN -> true;
          case PortInfo.ARMED -> port.state() == PortInfo.INIT;
          case PortInfo.ACTIVE ->
              port.state() == PortInfo.ARMED && (peer == null || peer.state() >= PortInfo.ARMED);
          default -> false;
        };
    int lid = PortInfo.LID.get(data);
    int mtu = PortInfo.NEIGHBOR_MTU.get(data);
    return stateValid
        && PortInfo.PHYSICAL_STATE.get(data) <= 3
        && (!port.equals(port.endPort()) || (lid != 0 && lid <= SmpFields.MAX_UNICAST_LID))
        && (port.number == 0 || (mtu >= 1 && mtu <= port.get(PortInfo.MTU_CAP)))
        && PortInfo.OPERATIONAL_VLS.get(data) <= port.get(PortInfo.VL_CAP);
  }

  private void store(FakePort port) {
    OF_ALL_PORTS.forEach(field -> port.with(field, field.getLong(data)));
    if (port.equals(port.endPort())) {
      OF_END_PORTS.forEach(field -> port.with(field, field.getLong(data)));
      port.reregistrations += PortInfo.CLIENT_REREGISTER.get(data);
    }
    if (PortInfo.OPERATIONAL_VLS.get(data) != 0) {
      port.with(PortInfo.OPERATIONAL_VLS, PortInfo.OPERATIONAL_VLS.get(data));
    }
    enable(port, PortInfo.LINK_WIDTH_ENABLED, PortInfo.LINK_WIDTH_SUPPORTED);
    enable(port, PortInfo.LINK_SPEED_ENABLED, PortInfo.LINK_SPEED_SUPPORTED);
    enable(port, PortInfo.LINK_SPEED_EXT_ENABLED, PortInfo.LINK_SPEED_EXT_SUPPORTED);
    enable(port, PortInfo.LINK_SPEED_EXT_ENABLED_2, PortInfo.LINK_SPEED_EXT_SUPPORTED_2);
    int state = PortInfo.PORT_STATE.get(data);
    FakePort peer = port.peer;
    if (state == PortInfo.DOWN && peer != null) {
      node.fabric.link(port, peer); // The link trains again.
    } else if (state > PortInfo.INIT) {
      port.with(PortInfo.PORT_STATE, state);
    }
  }

  /** Zero changes nothing, and all ones enable whatever is supported. */
  private void enable(FakePort port, MadField enabled, MadField supported) {
    int asked = enabled.get(data);
    if (asked != 0) {
      port.with(enabled, asked == (1 << enabled.bits()) - 1 ? port.get(supported) : asked);
    }
  }

  private int pkeyTable() {
    int number = node.isSwitch() ? modifier >>> 16 : entry.number;
    boolean external = node.isSwitch() && number != 0;
    long size = node.get(external ? SwitchInfo.PARTITION_ENFORCEMENT_CAP : NodeInfo.PARTITION_CAP);
    int block = modifier & 0xFFFF;
    if (!node.hasPort(number) || block * 32L >= size) {
      return Mad.INVALID_FIELD;
    }
    Arrays.fill(data, (int) Math.min(64, size * 2 - block * 64L), 64, (byte) 0);
    return exchange(node.port(number).pkeyTable, block * 64);
  }

  private int slToVl() {
    if (!node.isSwitch()) {
      return exchange(entry.slToVlFrom(0), 0);
    }
    int input = (modifier >> 8) & 0xFF;
    int output = modifier & 0xFF;
    boolean allInputs = (modifier & (1 << 17)) != 0;
    boolean allOutputs = (modifier & (1 << 16)) != 0;
    if (!node.hasPort(input)
        || !node.hasPort(output)
        || ((allInputs || allOutputs) && node.get(SwitchInfo.OPTIMIZED_SL_TO_VL) == 0)) {
      return Mad.INVALID_FIELD;
    }
    for (FakePort out : allOutputs ? node.ports() : List.of(node.port(output))) {
      for (FakePort in : allInputs ? node.ports() : List.of(node.port(input))) {
        exchange(out.slToVlFrom(in.number), 0);
      }
    }
    return 0;
  }

  private int vlArbitration() {
    int number = node.isSwitch() ? modifier & 0xFF : entry.number;
    int block = modifier >>> 16;
    if (!node.hasPort(number) || block < 1 || block > 4) {
      return Mad.INVALID_FIELD;
    }
    FakePort port = node.port(number);
    long size =
        port.get(block <= 2 ? PortInfo.VL_ARBITRATION_LOW_CAP : PortInfo.VL_ARBITRATION_HIGH_CAP);
    return size <= (block % 2 == 1 ? 0 : 32)
        ? Mad.INVALID_FIELD
        : exchange(port.vlArbitration.computeIfAbsent(block, _ -> new byte[64]), 0);
  }
}
