package io.verbena.engine;

import java.util.function.Consumer;
import java.util.function.Supplier;

/** Does an engine's slow or blocking work on another thread, so that the engine never waits. */
public interface Conductor {
  /**
   * Runs {@code work} outside the engine, and later {@code then} inside it. The supplier that
   * {@code then} gets returns the result, or throws what the work threw.
   */
  <T> void offload(Supplier<T> work, Consumer<Supplier<T>> then);

  /** Does the work, and keeps how it ended. */
  static <T> Supplier<T> outcomeOf(Supplier<T> work) {
    try {
      T result = work.get();
      return () -> result;
    } catch (RuntimeException | OutOfMemoryError e) {
      return () -> {
        throw e;
      };
    }
  }
}
