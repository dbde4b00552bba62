package io.verbena.selftest;

import java.util.Locale;

/**
 * How one check went.
 *
 * @param detail why it failed or did not run; else empty, or what it found
 */
public record SelftestOutcome(String check, Verdict verdict, String detail) {
  /** A check does not run if the device says that it lacks what the check is about. */
  public enum Verdict {
    PASSED,
    FAILED,
    NOT_RUN;

    @Override
    public String toString() {
      return this == FAILED ? name() : name().toLowerCase(Locale.ROOT).replace('_', ' ');
    }
  }
}
