package io.verbena.engine;

import io.verbena.verbs.Counter;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;

/** One engine's counters: plain longs that its thread bumps and any thread may read. */
@SuppressWarnings("EnumOrdinal") // An EnumMap would box, on the per-packet path.
public final class Counters {
  private static final VarHandle VALUES = MethodHandles.arrayElementVarHandle(long[].class);

  private final long[] values = new long[Counter.values().length];

  public void increment(Counter counter) {
    add(counter, 1);
  }

  public void add(Counter counter, long amount) {
    values[counter.ordinal()] += amount;
  }

  public long get(Counter counter) {
    return (long) VALUES.getVolatile(values, counter.ordinal());
  }
}
