package io.verbena.engine;

import io.verbena.verbs.Counter;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import org.jspecify.annotations.Nullable;

/** One engine's counters: plain longs that its thread bumps and any thread may read. */
@SuppressWarnings("EnumOrdinal") // An EnumMap would box, on the per-packet path.
public final class EngineCounters {
  private static final VarHandle VALUES = MethodHandles.arrayElementVarHandle(long[].class);

  private final long[] values = new long[Counter.values().length];

  private @Nullable Counter lastDrop;

  public void increment(Counter counter) {
    add(counter, 1);
    if (counter.name().startsWith("DROPPED_")) {
      lastDrop = counter;
    }
  }

  /** The reason for the last drop, if there was one since the previous call. */
  @Nullable Counter takeLastDrop() {
    Counter taken = lastDrop;
    if (taken != null) {
      lastDrop = null;
    }
    return taken;
  }

  public void add(Counter counter, long amount) {
    values[counter.ordinal()] += amount;
  }

  public long get(Counter counter) {
    return (long) VALUES.getVolatile(values, counter.ordinal());
  }
}
