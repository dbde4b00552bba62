package io.verbena.conformance;

/** What became of a rule. */
public enum RuleVerdict {
  PASS("pass"),
  FAIL("fail"),
  /** The rule is about an optional feature, which the far side refused. */
  NOT_SUPPORTED("not supported");

  private final String words;

  RuleVerdict(String words) {
    this.words = words;
  }

  @Override
  public String toString() {
    return words;
  }
}
