package io.verbena.sm.election;

/** The states of a subnet manager, in the order of SMInfo's codes. */
public enum SmState {
  NOT_ACTIVE,
  DISCOVERING,
  STANDBY,
  MASTER
}
