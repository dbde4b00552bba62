package io.verbena.trace.explain;

import io.verbena.trace.explain.TraceFinding.Severity;

/** What can go wrong. A report lists causes in this order, which puts them before their effects. */
public enum FindingCause {
  BAD_ICRC("bad ICRC", Severity.WARNING),
  BAD_VCRC("bad VCRC", Severity.WARNING),
  MALFORMED("malformed", Severity.WARNING),
  REJECTED("rejected", Severity.ERROR),
  MTU_MISMATCH("MTU mismatch", Severity.ERROR),
  PSN_MISMATCH("PSN mismatch", Severity.ERROR),
  BAD_KEY("bad key", Severity.ERROR),
  INVALID_REQUEST("invalid request", Severity.ERROR),
  REMOTE_ERROR("remote error", Severity.ERROR),
  DROPPED("dropped", Severity.WARNING),
  NO_ANSWER("no answer", Severity.ERROR),
  RNR("RNR", Severity.WARNING),
  LOSS("loss", Severity.WARNING),
  /** What a recorded device said of its own failure. */
  DEVICE_ERROR("device error", Severity.ERROR),
  CONGESTION("congestion", Severity.NOTE),
  DUPLICATES("duplicates", Severity.NOTE),
  RXE_FLUSH_ICRC("rxe's FLUSH", Severity.NOTE);

  /** How much the cause matters, unless the connection never gets past it. */
  final Severity severity;

  private final String label;

  FindingCause(String label, Severity severity) {
    this.severity = severity;
    this.label = label;
  }

  public String label() {
    return label;
  }
}
