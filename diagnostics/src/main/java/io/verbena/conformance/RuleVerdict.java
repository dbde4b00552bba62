package io.verbena.conformance;

import java.util.Locale;

/** What became of a rule. */
public enum RuleVerdict {
  PASS,
  FAIL,
  /** The rule is about an optional feature, which the far side refused. */
  NOT_SUPPORTED;

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT).replace('_', ' ');
  }
}
