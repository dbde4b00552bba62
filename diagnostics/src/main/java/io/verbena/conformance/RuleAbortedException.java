package io.verbena.conformance;

/** Ends a rule's trial with anything but a pass. */
final class RuleAbortedException extends RuntimeException {
  final RuleVerdict verdict;

  private RuleAbortedException(RuleVerdict verdict, String message) {
    super(message, null, false, false);
    this.verdict = verdict;
  }

  static RuleAbortedException mismatch(Object expected, Object got) {
    return new RuleAbortedException(
        RuleVerdict.FAIL, "Expected " + expected + "; got " + got + ".");
  }

  static RuleAbortedException unsupported(String why) {
    return new RuleAbortedException(RuleVerdict.NOT_SUPPORTED, why);
  }

  static void require(boolean holds, Object expected, Object got) {
    if (!holds) {
      throw mismatch(expected, got);
    }
  }

  static void requireEqual(String what, int expected, int got) {
    requireEqual(what, Integer.toUnsignedLong(expected), Integer.toUnsignedLong(got));
  }

  static void requireEqual(String what, long expected, long got) {
    require(expected == got, what + " " + show(expected), show(got));
  }

  /** Counts and lengths read best in decimal; keys, addresses and operands in hexadecimal. */
  private static String show(long number) {
    return number >= 0 && number < 10_000 ? Long.toString(number) : "0x" + Long.toHexString(number);
  }
}
