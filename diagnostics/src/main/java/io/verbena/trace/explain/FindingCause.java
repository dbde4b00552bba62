package io.verbena.trace.explain;

/** What can go wrong. A report lists causes in this order, which puts them before their effects. */
public enum FindingCause {
  BAD_ICRC("bad ICRC"),
  BAD_VCRC("bad VCRC"),
  MALFORMED("malformed"),
  REJECTED("rejected"),
  MTU_MISMATCH("MTU mismatch"),
  PSN_MISMATCH("PSN mismatch"),
  BAD_KEY("bad key"),
  INVALID_REQUEST("invalid request"),
  REMOTE_ERROR("remote error"),
  DROPPED("dropped"),
  NO_ANSWER("no answer"),
  RNR("RNR"),
  LOSS("loss"),
  /** What a recorded device said of its own failure. */
  DEVICE_ERROR("device error"),
  CONGESTION("congestion"),
  DUPLICATES("duplicates"),
  RXE_FLUSH_ICRC("rxe's FLUSH");

  private final String label;

  FindingCause(String label) {
    this.label = label;
  }

  public String label() {
    return label;
  }
}
