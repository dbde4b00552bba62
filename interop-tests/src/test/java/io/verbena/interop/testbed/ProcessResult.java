package io.verbena.interop.testbed;

/** How a program ended, and all that it printed on either stream. */
public record ProcessResult(int status, String output) {
  /** The status of a program that was killed for taking too long. */
  public static final int TIMED_OUT = -9;
}
