package io.verbena.interop.testbed;

/** Which end makes the requests. */
public enum Direction {
  VERBENA_TO_RXE,
  RXE_TO_VERBENA
}
