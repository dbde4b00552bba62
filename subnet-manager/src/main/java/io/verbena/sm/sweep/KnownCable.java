package io.verbena.sm.sweep;

/** Two ports that a cable joins, or did. */
record KnownCable(KnownPort one, KnownPort other) {
  /** The same whichever end saw it. */
  static KnownCable of(KnownPort one, KnownPort other) {
    return one.guid < other.guid ? new KnownCable(one, other) : new KnownCable(other, one);
  }

  @Override
  public String toString() {
    return one + " to " + other;
  }
}
