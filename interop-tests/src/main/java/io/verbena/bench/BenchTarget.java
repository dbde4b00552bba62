package io.verbena.bench;

import java.math.BigDecimal;

/** A bound that a figure is to keep. */
record BenchTarget(Relation relation, double bound) {
  /** The target of a figure that is only reported. */
  static final BenchTarget NONE = Relation.AT_LEAST.of(0);

  static final BenchTarget NONE_IF_LESS_IS_BETTER = Relation.AT_MOST.of(Double.MAX_VALUE);

  enum Relation {
    AT_LEAST(">="),
    AT_MOST("<="),
    UNDER("<");

    private final String symbol;

    Relation(String symbol) {
      this.symbol = symbol;
    }

    BenchTarget of(double bound) {
      return new BenchTarget(this, bound);
    }
  }

  boolean isNone() {
    return equals(NONE) || equals(NONE_IF_LESS_IS_BETTER);
  }

  boolean isMetBy(double value) {
    return switch (relation) {
      case AT_LEAST -> value >= bound;
      case AT_MOST -> value <= bound;
      case UNDER -> value < bound;
    };
  }

  @Override
  public String toString() {
    return relation.symbol + " " + BigDecimal.valueOf(bound).stripTrailingZeros().toPlainString();
  }
}
