package io.verbena.trace.explain;

/** What an event means for its connection, as far as can be told when it happens. */
public enum EventAnnotation {
  ORDINARY,
  RESENT,
  TROUBLE
}
