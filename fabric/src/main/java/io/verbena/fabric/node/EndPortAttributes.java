package io.verbena.fabric.node;

import io.verbena.link.IbPort;
import io.verbena.mad.MadAddress;
import io.verbena.packet.mad.Mad;
import io.verbena.packet.mad.MadField;
import io.verbena.packet.mad.SmpFields;
import io.verbena.packet.mad.SmpFields.PortInfo;
import io.verbena.timer.Timers;
import io.verbena.verbs.Counter;
import io.verbena.verbs.Gid;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.BiConsumer;
import java.util.function.ToLongFunction;

/**
 * The management attributes that only an end port has: its addresses, its subnet manager, and the
 * M_Key that guards its node.
 */
final class EndPortAttributes {
  private static final int GUIDS = 8;

  // Bits of CapabilityMask.
  private static final int TRAPS = 1 << 3;
  private static final int SYSTEM_IMAGE_GUID = 1 << 11;
  private static final int COMMUNICATION_MANAGEMENT = 1 << 16;
  private static final int VENDOR_CLASS = 1 << 20;
  private static final int CAPABILITY_MASK_NOTICE = 1 << 22;

  // Values of M_KeyProtectBits. From the second on, even a Get needs the key.
  private static final int KEY_HIDDEN = 1;
  private static final int READS_PROTECTED = 2;

  /** The RespTimeValue: 4.096 µs × 2^16. */
  private static final int RESPONSE_TIME = 16;

  private static final List<MadField> SETTABLE =
      List.of(
          PortInfo.M_KEY,
          PortInfo.GID_PREFIX,
          PortInfo.LID,
          PortInfo.MASTER_SM_LID,
          PortInfo.M_KEY_LEASE_PERIOD,
          PortInfo.M_KEY_PROTECT_BITS,
          PortInfo.LMC,
          PortInfo.MASTER_SM_SL,
          PortInfo.SUBNET_TIMEOUT,
          PortInfo.M_KEY_VIOLATIONS);

  private final NodePort port;
  private final byte[] info = new byte[PortInfo.LENGTH];
  private final long[] guids = new long[GUIDS];
  private final ToLongFunction<Counter> counters;
  private final Timers.Timer lease;
  private final TrapSender traps;
  private final IbPort view;
  private int capabilityMask;

  /** What the device's counters were when the subnet manager last cleared the violations. */
  private long pkeyViolationsAt;

  private long qkeyViolationsAt;

  EndPortAttributes(
      FabricNode node,
      NodePort port,
      ToLongFunction<Counter> counters,
      BiConsumer<MadAddress, Mad> smi) {
    this.port = port;
    this.counters = counters;
    guids[0] = node.identity.portGuid();
    PortInfo.GID_PREFIX.set(info, IbPort.DEFAULT_GID_PREFIX);
    capabilityMask =
        TRAPS
            | PortInfo.IS_SL_MAPPING_SUPPORTED
            | SYSTEM_IMAGE_GUID
            | VENDOR_CLASS
            | CAPABILITY_MASK_NOTICE
            | (port.number == 0
                ? PortInfo.IS_MULTICAST_FDB_TOP_SUPPORTED
                : COMMUNICATION_MANAGEMENT | PortInfo.IS_CLIENT_REREGISTRATION_SUPPORTED);
    Timers timers = node.context.scheduler().timers();
    // A subnet manager that is gone must not lock its successor out for ever.
    lease = timers.create(() -> PortInfo.M_KEY_PROTECT_BITS.set(info, 0));
    view = new IbPort(node.name(), guids[0], node.context.directory(), node.context.io(), setup());
    traps = new TrapSender(timers, node.identity.type(), view, smi);
  }

  IbPort view() {
    return view;
  }

  TrapSender traps() {
    return traps;
  }

  boolean hasLid(int lid) {
    IbPort.Setup setup = view.setup();
    return setup.lid() != 0 && lid >> setup.lmc() == setup.lid() >> setup.lmc();
  }

  private IbPort.Setup setup() {
    long prefix = PortInfo.GID_PREFIX.getLong(info);
    return new IbPort.Setup(
        port.link.state(),
        PortInfo.LID.get(info),
        PortInfo.LMC.get(info),
        PortInfo.MASTER_SM_LID.get(info),
        PortInfo.MASTER_SM_SL.get(info),
        port.mtu(),
        Arrays.stream(guids)
            .mapToObj(guid -> guid == 0 ? Gid.ZERO : new Gid(prefix, guid))
            .toList(),
        port.pkeys.toList());
  }

  /** Shows the port's device what has changed. */
  void publish(boolean reregister) {
    view.update(setup(), reregister);
  }

  int capabilityMask() {
    return capabilityMask;
  }

  void setIsSm(boolean isSm) {
    int before = capabilityMask;
    capabilityMask = isSm ? before | PortInfo.IS_SM : before & ~PortInfo.IS_SM;
    if (capabilityMask != before) {
      traps.capabilitiesChanged(capabilityMask);
    }
  }

  void describe(byte[] into) {
    SETTABLE.forEach(field -> field.set(into, field.getLong(info)));
    PortInfo.CAPABILITY_MASK.set(into, capabilityMask);
    PortInfo.GUID_CAP.set(into, GUIDS);
    PortInfo.RESP_TIME_VALUE.set(into, RESPONSE_TIME);
    PortInfo.P_KEY_VIOLATIONS.set(
        into, Math.min(0xFFFF, counters.applyAsLong(Counter.DROPPED_BAD_PKEY) - pkeyViolationsAt));
    PortInfo.Q_KEY_VIOLATIONS.set(
        into, Math.min(0xFFFF, counters.applyAsLong(Counter.DROPPED_BAD_QKEY) - qkeyViolationsAt));
  }

  boolean accepts(byte[] wanted) {
    return PortInfo.LID.get(wanted) <= SmpFields.MAX_UNICAST_LID
        && PortInfo.MASTER_SM_LID.get(wanted) <= SmpFields.MAX_UNICAST_LID;
  }

  void apply(byte[] wanted) {
    SETTABLE.forEach(field -> field.set(info, field.getLong(wanted)));
    pkeyViolationsAt =
        counters.applyAsLong(Counter.DROPPED_BAD_PKEY) - PortInfo.P_KEY_VIOLATIONS.get(wanted);
    qkeyViolationsAt =
        counters.applyAsLong(Counter.DROPPED_BAD_QKEY) - PortInfo.Q_KEY_VIOLATIONS.get(wanted);
    publish(PortInfo.CLIENT_REREGISTER.get(wanted) != 0);
  }

  /** The first GUID is the port's own, and stays. */
  int guidInfo(SmpRequest request) {
    if (request.modifier() != 0) {
      return Mad.INVALID_FIELD;
    }
    if (request.isSet()) {
      ByteBuffer.wrap(request.given()).asLongBuffer().get(1, guids, 1, GUIDS - 1);
      publish(false);
    }
    request.answer().asLongBuffer().put(guids);
    return 0;
  }

  private boolean hasKey(Mad smp) {
    long key = PortInfo.M_KEY.getLong(info);
    return key == 0 || key == smp.getLong(SmpFields.M_KEY);
  }

  boolean hidesKeyFrom(Mad smp) {
    return !hasKey(smp) && PortInfo.M_KEY_PROTECT_BITS.get(info) >= KEY_HIDDEN;
  }

  /**
   * Whether an SMP's M_Key lets it be done. If not, it is counted and reported, and gets no answer.
   */
  boolean checkKey(Mad smp, int fromLid) {
    if (hasKey(smp)) {
      lease.stop();
      return true;
    }
    if (smp.get(Mad.METHOD) == Mad.METHOD_GET
        && PortInfo.M_KEY_PROTECT_BITS.get(info) < READS_PROTECTED) {
      return true;
    }
    PortInfo.M_KEY_VIOLATIONS.set(info, Math.min(0xFFFF, PortInfo.M_KEY_VIOLATIONS.get(info) + 1));
    int seconds = PortInfo.M_KEY_LEASE_PERIOD.get(info);
    if (seconds != 0 && !lease.isRunning()) {
      lease.startIn(TimeUnit.SECONDS.toNanos(seconds));
    }
    traps.badManagementKey(smp, fromLid);
    return false;
  }
}
