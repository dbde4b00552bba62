package io.verbena.fabric.node;

import static java.util.Objects.requireNonNull;

import io.verbena.fabric.cable.LinkPacket;
import io.verbena.fabric.cable.LinkPort;
import io.verbena.fabric.cable.VlArbiter;
import io.verbena.link.MtuCode;
import io.verbena.packet.mad.MadField;
import io.verbena.packet.mad.SmpFields.PortInfo;
import io.verbena.timer.Timers;
import io.verbena.verbs.Mtu;
import io.verbena.verbs.Port;
import java.util.List;
import java.util.concurrent.TimeUnit;

/** A port as a subnet manager sees and sets it. */
final class NodePort {
  // Values of PortPhysicalState.
  static final int POLLING = 2;
  static final int DISABLED = 3;
  static final int LINK_UP = 5;

  private static final int WIDTHS_1X_4X = 3;
  private static final int WIDTH_4X = 2;
  private static final int SPEEDS_TO_QDR = 7;
  private static final int SPEED_QDR = 4;
  private static final int EIGHT_LANES = 4;

  /** An HOQLife from this value up means for ever. */
  private static final int ENDLESS_LIFE = 20;

  /** A threaded process cannot keep to the microseconds of real switches. */
  private static final int SHORTEST_LIFE = 16;

  /** Lets the response to the Set that ends a link leave by it first. */
  private static final long RETRAIN_DELAY_NANOS = TimeUnit.MILLISECONDS.toNanos(1);

  private static final List<Port.State> STATES = List.of(Port.State.values());

  private static final List<MadField> SETTABLE =
      List.of(
          PortInfo.VL_HIGH_LIMIT,
          PortInfo.VL_STALL_COUNT,
          PortInfo.HOQ_LIFE,
          PortInfo.PARTITION_ENFORCEMENT_INBOUND,
          PortInfo.PARTITION_ENFORCEMENT_OUTBOUND,
          PortInfo.LOCAL_PHY_ERRORS,
          PortInfo.OVERRUN_ERRORS);

  /** In these fields, 0 asks for no change. */
  private static final List<MadField> SETTABLE_UNLESS_ZERO =
      List.of(
          PortInfo.LINK_WIDTH_ENABLED,
          PortInfo.LINK_SPEED_ENABLED,
          PortInfo.LINK_DOWN_DEFAULT_STATE,
          PortInfo.NEIGHBOR_MTU,
          PortInfo.OPERATIONAL_VLS);

  final int number;
  final LinkPort link;
  final PKeyTable pkeys;
  private final byte[] info = new byte[PortInfo.LENGTH];
  private final Timers.Timer retrain;

  /** For each input port, the lanes of the 16 service levels, from the top nibble down. */
  private final long[] slToVl;

  private final boolean[] slToVlIsSet;
  private boolean enforcesInbound;
  private boolean enforcesOutbound;

  NodePort(NodeContext context, int number, int inputs, int partitions, LinkPort.Owner owner) {
    this.number = number;
    link = new LinkPort(context.scheduler(), owner);
    pkeys = new PKeyTable(partitions);
    retrain = context.scheduler().timers().create(link::retrain);
    slToVl = new long[inputs];
    slToVlIsSet = new boolean[inputs];
    PortInfo.LINK_WIDTH_ENABLED.set(info, WIDTHS_1X_4X);
    PortInfo.LINK_WIDTH_SUPPORTED.set(info, WIDTHS_1X_4X);
    PortInfo.LINK_WIDTH_ACTIVE.set(info, WIDTH_4X);
    PortInfo.LINK_SPEED_ENABLED.set(info, SPEEDS_TO_QDR);
    PortInfo.LINK_SPEED_SUPPORTED.set(info, SPEEDS_TO_QDR);
    PortInfo.LINK_SPEED_ACTIVE.set(info, SPEED_QDR);
    PortInfo.LINK_DOWN_DEFAULT_STATE.set(info, POLLING);
    PortInfo.MTU_CAP.set(info, MtuCode.of(context.mtu()));
    PortInfo.NEIGHBOR_MTU.set(info, MtuCode.of(context.mtu()));
    PortInfo.VL_CAP.set(info, EIGHT_LANES);
    PortInfo.OPERATIONAL_VLS.set(info, EIGHT_LANES);
    PortInfo.VL_ARBITRATION_HIGH_CAP.set(info, VlArbiter.ENTRIES);
    PortInfo.VL_ARBITRATION_LOW_CAP.set(info, VlArbiter.ENTRIES);
    PortInfo.HOQ_LIFE.set(info, ENDLESS_LIFE);
    configureLink();
  }

  private void configureLink() {
    int life = Math.max(SHORTEST_LIFE, PortInfo.HOQ_LIFE.get(info));
    link.configure(
        mtu().bytes(), 1 << (PortInfo.OPERATIONAL_VLS.get(info) - 1), Timers.nanosOfExponent(life));
    link.arbiter().highLimit(PortInfo.VL_HIGH_LIMIT.get(info));
    enforcesInbound = PortInfo.PARTITION_ENFORCEMENT_INBOUND.get(info) != 0;
    enforcesOutbound = PortInfo.PARTITION_ENFORCEMENT_OUTBOUND.get(info) != 0;
  }

  Mtu mtu() {
    return requireNonNull(MtuCode.decode(PortInfo.NEIGHBOR_MTU.get(info)));
  }

  int physicalState() {
    return link.isDisabled() ? DISABLED : link.state() == Port.State.DOWN ? POLLING : LINK_UP;
  }

  private int stateCode() {
    return STATES.indexOf(link.state()) + PortInfo.DOWN;
  }

  /** The fields of PortInfo that every kind of port has. */
  byte[] describe() {
    byte[] now = info.clone();
    PortInfo.PORT_STATE.set(now, stateCode());
    PortInfo.PHYSICAL_STATE.set(now, physicalState());
    return now;
  }

  /** Whether a Set may be done. A port is armed only from INIT, and made active only once armed. */
  boolean accepts(byte[] wanted) {
    int state = PortInfo.PORT_STATE.get(wanted);
    int physical = PortInfo.PHYSICAL_STATE.get(wanted);
    boolean stateMoves =
        state <= PortInfo.DOWN
            || state == stateCode()
            || (state == stateCode() + 1 && state != PortInfo.INIT && state <= PortInfo.ACTIVE);
    return stateMoves
        && (physical <= DISABLED || physical == physicalState())
        && PortInfo.NEIGHBOR_MTU.get(wanted) <= PortInfo.MTU_CAP.get(info)
        && PortInfo.OPERATIONAL_VLS.get(wanted) <= EIGHT_LANES
        && leavesAny(PortInfo.LINK_WIDTH_ENABLED.get(wanted), WIDTHS_1X_4X)
        && leavesAny(PortInfo.LINK_SPEED_ENABLED.get(wanted), SPEEDS_TO_QDR);
  }

  private static boolean leavesAny(int enabled, int supported) {
    return enabled == 0 || (enabled & supported) != 0;
  }

  void apply(byte[] wanted) {
    SETTABLE.forEach(field -> field.set(info, field.getLong(wanted)));
    SETTABLE_UNLESS_ZERO.stream()
        .filter(field -> field.get(wanted) != 0)
        .forEach(field -> field.set(info, field.get(wanted)));
    // All ones in these mean whatever the port supports.
    PortInfo.LINK_WIDTH_ENABLED.set(info, PortInfo.LINK_WIDTH_ENABLED.get(info) & WIDTHS_1X_4X);
    PortInfo.LINK_SPEED_ENABLED.set(info, PortInfo.LINK_SPEED_ENABLED.get(info) & SPEEDS_TO_QDR);
    configureLink();

    int state = PortInfo.PORT_STATE.get(wanted);
    int physical = PortInfo.PHYSICAL_STATE.get(wanted);
    if (state >= PortInfo.ARMED) {
      link.advance(STATES.get(state - PortInfo.DOWN));
    }
    boolean changesLink = physical != 0 && physical <= DISABLED;
    if (number != 0 && (changesLink || state == PortInfo.DOWN)) {
      link.disable(changesLink ? physical == DISABLED : link.isDisabled());
      retrain.startIn(RETRAIN_DELAY_NANOS);
    }
  }

  /** Until a subnet manager sets it, the table spreads the service levels over the lanes in use. */
  int laneOf(int input, int serviceLevel) {
    return slToVlIsSet[input]
        ? (int) (slToVl[input] >>> (60 - 4 * serviceLevel)) & 0xF
        : serviceLevel & (link.dataLanes() - 1);
  }

  long slToVl(int input) {
    long table = 0;
    for (int level = 0; level < 16; level++) {
      table = table << 4 | laneOf(input, level);
    }
    return table;
  }

  void slToVl(int input, long table) {
    slToVl[input] = table;
    slToVlIsSet[input] = true;
  }

  /** Whether a switch's port lets a packet in from the node behind it. */
  boolean allowsInbound(LinkPacket packet) {
    return !enforcesInbound || pkeys.maySend(packet.pkey());
  }

  /** Whether a switch's port lets a packet out to the node behind it. */
  boolean allowsOutbound(LinkPacket packet) {
    return !enforcesOutbound || pkeys.mayReceive(packet.pkey());
  }
}
