package io.verbena.perf;

/** Is told how a run is going, a few times a second, on the thread that runs it. */
@FunctionalInterface
public interface ProgressObserver {

  /** Time and messages count from the start of the warm-up, or of the measured period. */
  void update(boolean warmingUp, long nanos, long messages);
}
