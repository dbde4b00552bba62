package io.verbena.sm.election;

/** What a sweep is to do with the subnet that it has discovered. */
public enum ElectionOutcome {
  /** Program it, trusting nothing from earlier sweeps, and have clients register again. */
  LEAD_AFRESH,
  /** Program it. */
  LEAD,
  /** Set nothing, and sweep again when asked to. */
  STAND_BY
}
