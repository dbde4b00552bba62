package io.verbena.verbs;

/** What {@link ProtectionDomain#advise} does for the pages of an on-demand region. */
public enum Advice {
  /** Faults them in for reading. */
  PREFETCH,
  /** Faults them in for writing, which needs {@link Access#LOCAL_WRITE}. */
  PREFETCH_WRITE,
  /** Readies those that are resident, and faults none in. */
  PREFETCH_NO_FAULT
}
