package io.verbena.sm.sweep;

import io.verbena.packet.mad.MadField;
import io.verbena.packet.mad.SmpFields.PortInfo;
import io.verbena.packet.mad.SmpFields.SwitchInfo;
import io.verbena.sm.settings.SmSetting;
import io.verbena.sm.settings.SmSetting.Enforcement;

/** The PortInfo that the settings ask of one port, as the data of a Set that leaves its state. */
final class DesiredPortInfo {
  private static final int POLLING = 2;

  private final KnownPort port;
  private final SmConfiguration configuration;
  final byte[] data;

  /** Whether the port has something else now. */
  boolean differs;

  /** Whether the MTU or the number of VLs is among the differences. */
  boolean linkDiffers;

  DesiredPortInfo(KnownPort port, int smLid, SmConfiguration configuration, QosTableWriter qos) {
    this.port = port;
    this.configuration = configuration;
    data = port.info.clone();
    // In a Set, zero means "as it is", and what was read might not be a legal value.
    PortInfo.PORT_STATE.set(data, 0);
    PortInfo.PHYSICAL_STATE.set(data, 0);
    PortInfo.LINK_WIDTH_ENABLED.set(data, 0);
    PortInfo.LINK_SPEED_ENABLED.set(data, 0);
    PortInfo.LINK_SPEED_EXT_ENABLED.set(data, 0);
    PortInfo.CLIENT_REREGISTER.set(data, 0);
    if (port.isEndPort()) {
      address(smLid);
    }
    if (port.number == 0 && port.node.get(SwitchInfo.ENHANCED_PORT_0) == 1) {
      enhancedPort0(qos);
    } else if (port.peer != null) {
      link(port.peer, qos);
      speeds();
      if (port.node.isSwitch()) {
        switchPort(port.peer);
      }
    }
  }

  private void address(int smLid) {
    want(PortInfo.LID, port.lid);
    want(PortInfo.LMC, port.lmc);
    want(PortInfo.MASTER_SM_LID, smLid);
    want(PortInfo.MASTER_SM_SL, SmSetting.SM_SL);
    want(PortInfo.GID_PREFIX, SmSetting.SUBNET_PREFIX);
    want(PortInfo.M_KEY, SmSetting.M_KEY);
    want(PortInfo.M_KEY_LEASE_PERIOD, SmSetting.M_KEY_LEASE_PERIOD);
    want(PortInfo.M_KEY_PROTECT_BITS, SmSetting.M_KEY_PROTECTION_LEVEL);
    want(PortInfo.SUBNET_TIMEOUT, SmSetting.SUBNET_TIMEOUT);
  }

  /** It has the settings of a link, but no far end to agree with. */
  private void enhancedPort0(QosTableWriter qos) {
    want(PortInfo.NEIGHBOR_MTU, port.get(PortInfo.MTU_CAP));
    want(PortInfo.OPERATIONAL_VLS, Math.min(port.get(PortInfo.OPERATIONAL_VLS), qos.mostVls(port)));
    limits(qos);
    speeds();
  }

  private void limits(QosTableWriter qos) {
    want(PortInfo.LOCAL_PHY_ERRORS, SmSetting.LOCAL_PHY_ERRORS_THRESHOLD);
    want(PortInfo.OVERRUN_ERRORS, SmSetting.OVERRUN_ERRORS_THRESHOLD);
    if (qos.isOn()) {
      want(PortInfo.VL_HIGH_LIMIT, qos.of(port).highLimit());
    }
  }

  private void link(KnownPort peer, QosTableWriter qos) {
    want(PortInfo.LINK_DOWN_DEFAULT_STATE, POLLING);
    limits(qos);
    // Changing these on a link that is in use would mean taking it down.
    if (port.state() == PortInfo.INIT) {
      int mtu = Math.min(port.get(PortInfo.MTU_CAP), peer.get(PortInfo.MTU_CAP));
      int vls = Math.min(qos.mostVls(port), qos.mostVls(peer));
      linkDiffers = want(PortInfo.NEIGHBOR_MTU, Math.max(mtu, 1));
      linkDiffers |= want(PortInfo.OPERATIONAL_VLS, Math.max(vls, 1));
    }
  }

  /** These take effect when the link next trains. */
  private void speeds() {
    enable(PortInfo.LINK_WIDTH_ENABLED, PortInfo.LINK_WIDTH_SUPPORTED, SmSetting.FORCE_LINK_WIDTH);
    enable(PortInfo.LINK_SPEED_ENABLED, PortInfo.LINK_SPEED_SUPPORTED, SmSetting.FORCE_LINK_SPEED);
    if (port.has(PortInfo.IS_EXTENDED_SPEEDS_SUPPORTED)) {
      enable(
          PortInfo.LINK_SPEED_EXT_ENABLED,
          PortInfo.LINK_SPEED_EXT_SUPPORTED,
          SmSetting.FORCE_LINK_SPEED_EXT);
    }
  }

  /** A value of all ones enables whatever the port supports. */
  private void enable(MadField enabled, MadField supported, SmSetting<Integer> setting) {
    int forced = configuration.get(setting);
    int outcome = forced == (1 << enabled.bits()) - 1 ? port.get(supported) : forced;
    if (forced != 0 && outcome != port.get(enabled)) {
      enabled.set(data, forced);
      differs = true;
    }
  }

  private void switchPort(KnownPort peer) {
    boolean leaf = !peer.node.isSwitch();
    want(
        PortInfo.HOQ_LIFE,
        leaf ? SmSetting.LEAF_HEAD_OF_QUEUE_LIFETIME : SmSetting.HEAD_OF_QUEUE_LIFETIME);
    want(PortInfo.VL_STALL_COUNT, leaf ? SmSetting.LEAF_VL_STALL_COUNT : SmSetting.VL_STALL_COUNT);
    Enforcement checked =
        port.enforces ? configuration.get(SmSetting.PART_ENFORCE) : Enforcement.OFF;
    want(
        PortInfo.PARTITION_ENFORCEMENT_INBOUND,
        checked == Enforcement.BOTH || checked == Enforcement.IN
            ? port.node.get(SwitchInfo.INBOUND_ENFORCEMENT_CAP)
            : 0);
    want(
        PortInfo.PARTITION_ENFORCEMENT_OUTBOUND,
        checked == Enforcement.BOTH || checked == Enforcement.OUT
            ? port.node.get(SwitchInfo.OUTBOUND_ENFORCEMENT_CAP)
            : 0);
  }

  private void want(MadField field, SmSetting<? extends Number> setting) {
    want(field, configuration.get(setting).longValue());
  }

  private boolean want(MadField field, long value) {
    boolean change = field.getLong(data) != value;
    field.set(data, value);
    differs |= change;
    return change;
  }
}
