package io.verbena.sm.election;

import io.verbena.packet.mad.SmpFields;
import io.verbena.packet.mad.SmpFields.SmInfo;

/** A subnet manager, as its SMInfo describes it. */
public record SmDescription(long guid, int priority, SmState state, int activity) {
  private static final SmState[] BY_CODE = SmState.values();

  /** Reads the SMInfo of an SMP. A state that is not defined counts as not active. */
  public static SmDescription read(byte[] smp) {
    byte[] smInfo = SmpFields.DATA.getBytes(smp);
    int state = SmInfo.SM_STATE.get(smInfo);
    return new SmDescription(
        SmInfo.GUID.getLong(smInfo),
        SmInfo.PRIORITY.get(smInfo),
        state < BY_CODE.length ? BY_CODE[state] : SmState.NOT_ACTIVE,
        SmInfo.ACT_COUNT.get(smInfo));
  }

  @SuppressWarnings("EnumOrdinal") // The states are declared in the order of their codes.
  public byte[] smInfo(long key) {
    byte[] smInfo = new byte[SmInfo.LENGTH];
    SmInfo.GUID.set(smInfo, guid);
    SmInfo.SM_KEY.set(smInfo, key);
    SmInfo.ACT_COUNT.set(smInfo, activity);
    SmInfo.PRIORITY.set(smInfo, priority);
    SmInfo.SM_STATE.set(smInfo, state.ordinal());
    return smInfo;
  }

  SmDescription in(SmState other) {
    return new SmDescription(guid, priority, other, activity);
  }

  /** The higher priority wins, and then the lower GUID. */
  public boolean outranks(SmDescription other) {
    return priority != other.priority
        ? priority > other.priority
        : Long.compareUnsigned(guid, other.guid) < 0;
  }

  @Override
  public String toString() {
    return "the SM on 0x%016x (priority %d)".formatted(guid, priority);
  }
}
