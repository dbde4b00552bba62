package io.verbena.shim.program;

import io.verbena.engine.Conductor;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Supplier;

/**
 * The steps of one request that are too slow for the data loop. The request stops at each, the
 * conductor does it, and the request then runs again from its start. So it must change nothing
 * before its last slow step.
 */
public final class SlowSteps {
  /** Ends a run of the request. */
  public static final class Postponed extends RuntimeException {
    private final Consumer<Runnable> start;

    private Postponed(Consumer<Runnable> start) {
      super(null, null, false, false);
      this.start = start;
    }

    public void thenRun(Runnable request) {
      start.accept(request);
    }
  }

  private final Map<String, Supplier<?>> outcomes = new HashMap<>();

  /**
   * Returns a step's result, or throws what it threw, if it has been done.
   *
   * @param prepare runs on the loop, and gives the work for the conductor
   */
  @SuppressWarnings("unchecked")
  public <T> T await(String name, Conductor conductor, Supplier<Supplier<T>> prepare) {
    Supplier<?> outcome = outcomes.get(name);
    if (outcome != null) {
      return (T) outcome.get();
    }
    Supplier<T> step = prepare.get();
    throw new Postponed(
        request ->
            conductor.offload(
                step,
                done -> {
                  outcomes.put(name, done);
                  request.run();
                }));
  }
}
