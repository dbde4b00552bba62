package io.verbena.sm.sweep;

import static java.util.Objects.requireNonNull;

import io.verbena.packet.mad.SmpFields;
import io.verbena.packet.mad.SmpFields.PortInfo;
import io.verbena.packet.mad.SmpFields.SwitchInfo;
import io.verbena.sm.settings.QosSettings;
import io.verbena.sm.settings.QosSettings.Target;
import io.verbena.sm.settings.QosSettings.Weight;
import io.verbena.sm.settings.SmSetting;
import io.verbena.sm.topology.NodeType;
import java.util.Arrays;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Sets the SL-to-VL and VL arbitration tables, if the settings ask for QoS. */
final class QosTableWriter {
  private static final int SLS = 16;
  private static final int DROP = 15;
  private static final int WEIGHTS_PER_BLOCK = 32;
  private static final int ALL_INPUT_PORTS = 1 << 17;

  private final ProgrammingPass pass;
  private final boolean on;
  private final int maxOpVls;
  private final Map<Target, QosSettings> settings = new EnumMap<>(Target.class);
  private final Map<Kind, Tables> tables = new HashMap<>();

  /** All that a port's tables depend on. */
  private record Kind(Target target, int vls, int lowCapacity, int highCapacity, boolean mapsSls) {}

  /**
   * What a port is set to. An array is empty where the port has no such table or block.
   *
   * @param forwarded the SL-to-VL table for packets that came in by a switch's external ports
   */
  @SuppressWarnings("ArrayRecordComponent")
  record Tables(byte[] slToVl, byte[] forwarded, byte[][] arbitration) {
    boolean isSame(@Nullable Tables other) {
      return other != null
          && Arrays.equals(slToVl, other.slToVl)
          && Arrays.equals(forwarded, other.forwarded)
          && Arrays.deepEquals(arbitration, other.arbitration);
    }
  }

  QosTableWriter(ProgrammingPass pass) {
    this.pass = pass;
    on = pass.configuration().get(SmSetting.QOS);
    maxOpVls = pass.configuration().get(SmSetting.MAX_OP_VLS);
    for (Target target : Target.values()) {
      settings.put(target, pass.configuration().settings().qos(target));
    }
  }

  boolean isOn() {
    return on;
  }

  QosSettings of(KnownPort port) {
    return requireNonNull(settings.get(target(port)));
  }

  /** The highest code for OperationalVLs that this end of a link allows. */
  int mostVls(KnownPort port) {
    return Math.min(port.get(PortInfo.VL_CAP), maxOpVls);
  }

  private static int vls(int code) {
    return code <= 1 ? 1 : Math.min(1 << (code - 1), 15);
  }

  private static Target target(KnownPort port) {
    if (port.node.isSwitch()) {
      return port.number == 0 ? Target.SWITCH_PORT_0 : Target.SWITCH_EXTERNAL;
    }
    return port.node.type == NodeType.ROUTER ? Target.ROUTER : Target.CA;
  }

  /** Call it once the ports have their OperationalVLs. */
  void program() {
    for (KnownPort port : pass.ports()) {
      boolean basePort0 = port.number == 0 && port.node.get(SwitchInfo.ENHANCED_PORT_0) == 0;
      if (on && port.configured && !port.qosConfigured && !basePort0) {
        program(port, tables.computeIfAbsent(kind(port), this::tables));
      }
    }
    pass.smps().await();
  }

  private static Kind kind(KnownPort port) {
    return new Kind(
        target(port),
        vls(port.get(PortInfo.OPERATIONAL_VLS)),
        port.get(PortInfo.VL_ARBITRATION_LOW_CAP),
        port.get(PortInfo.VL_ARBITRATION_HIGH_CAP),
        port.isEndPort()
            ? port.has(PortInfo.IS_SL_MAPPING_SUPPORTED)
            : port.get(PortInfo.VL_CAP) > 1 || port.has(PortInfo.IS_SL_MAPPING_SUPPORTED));
  }

  /** A VL that the link lacks folds onto one that it has. */
  private byte[] slToVl(Kind kind, Target target) {
    QosSettings qos = requireNonNull(settings.get(target));
    byte[] slToVl = new byte[kind.mapsSls ? SLS / 2 : 0];
    for (int sl = 0; sl < slToVl.length * 2; sl++) {
      int vl = qos.slToVl().get(sl);
      slToVl[sl / 2] |= (byte) ((vl == DROP ? DROP : vl % kind.vls) << (sl % 2 == 0 ? 4 : 0));
    }
    return slToVl;
  }

  private Tables tables(Kind kind) {
    QosSettings qos = requireNonNull(settings.get(kind.target));
    return new Tables(
        slToVl(kind, kind.target),
        slToVl(kind, Target.SWITCH_EXTERNAL),
        new byte[][] {
          block(qos.low(), 0, kind.lowCapacity, kind.vls),
          block(qos.low(), WEIGHTS_PER_BLOCK, kind.lowCapacity, kind.vls),
          block(qos.high(), 0, kind.highCapacity, kind.vls),
          block(qos.high(), WEIGHTS_PER_BLOCK, kind.highCapacity, kind.vls)
        });
  }

  private static byte[] block(List<Weight> weights, int first, int capacity, int vls) {
    byte[] data = new byte[first < capacity ? SmpFields.DATA_LENGTH : 0];
    int end = Math.min(Math.min(weights.size(), capacity), first + WEIGHTS_PER_BLOCK);
    for (int i = first; i < end; i++) {
      data[2 * (i - first)] = (byte) (weights.get(i).vl() % vls);
      data[2 * (i - first) + 1] = (byte) weights.get(i).weight();
    }
    return data;
  }

  private void program(KnownPort port, Tables wanted) {
    port.qosConfigured = true;
    if (wanted.isSame(port.qos)) {
      return;
    }
    port.qos = wanted;
    if (!port.node.isSwitch()) {
      set(port, SmpFields.SL_TO_VL_TABLE, 0, wanted.slToVl);
    } else if ((port.node.get(SwitchInfo.OPTIMIZED_SL_TO_VL) & 1) != 0
        && Arrays.equals(wanted.slToVl, wanted.forwarded)) {
      set(port, SmpFields.SL_TO_VL_TABLE, ALL_INPUT_PORTS | port.number, wanted.slToVl);
    } else {
      for (int input = 0; input <= port.node.portCount(); input++) {
        set(
            port,
            SmpFields.SL_TO_VL_TABLE,
            input << 8 | port.number,
            input == 0 ? wanted.slToVl : wanted.forwarded);
      }
    }
    for (int block = 1; block <= wanted.arbitration.length; block++) {
      byte[] weights = wanted.arbitration[block - 1];
      set(port, SmpFields.VL_ARBITRATION_TABLE, block << 16 | port.number, weights);
    }
  }

  private void set(KnownPort port, int attribute, int modifier, byte[] data) {
    if (data.length > 0) {
      pass.set(port, attribute, modifier, data, port::forgetQos);
    }
  }
}
