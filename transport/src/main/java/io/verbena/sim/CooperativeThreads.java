package io.verbena.sim;

import io.verbena.spi.VerbsErrors;
import io.verbena.timer.Timers;
import io.verbena.wait.ThreadScheduler;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Semaphore;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Runs a simulation's threads one at a time, in a fixed order. When all of them wait, the one that
 * has the turn moves the clock to the next event.
 */
final class CooperativeThreads {
  /** A thread, and what it waits for. */
  private static final class Actor {
    final Semaphore turn = new Semaphore(0);
    @Nullable Thread thread;
    BooleanSupplier ready = () -> true;
    long deadline;
    boolean interrupted;
  }

  private final SimulatedLink wire;
  private final long seed;
  private final Actor main = new Actor();
  private final ArrayDeque<Actor> waiting = new ArrayDeque<>();
  private final List<Actor> forked = new ArrayList<>();
  private volatile Actor current = main;
  private @Nullable RuntimeException failure;
  private boolean closing;

  CooperativeThreads(SimulatedLink wire, long seed) {
    this.wire = wire;
    this.seed = seed;
    main.thread = Thread.currentThread();
  }

  void checkCaller() {
    if (!Thread.currentThread().equals(current.thread)) {
      throw new IllegalStateException(
          "A simulated network is for the thread that made it. Start others with fork().");
    }
  }

  void fork(SimulatedNetwork.Task task) {
    checkCaller();
    Actor actor = new Actor();
    forked.add(actor);
    waiting.add(actor);
    actor.thread = Thread.ofVirtual().start(() -> run(actor, task));
  }

  private void run(Actor actor, SimulatedNetwork.Task task) {
    actor.turn.acquireUninterruptibly();
    try {
      if (!closing) {
        task.run();
      }
    } catch (Exception | Error e) {
      if (!closing) {
        fail("A forked task failed", e);
      }
    }
    forked.remove(actor);
    giveTurnTo(next());
  }

  boolean allEnded() {
    return forked.isEmpty();
  }

  boolean await(BooleanSupplier ready, long nanos) throws InterruptedException {
    checkCaller();
    if (ready.getAsBoolean()) {
      return true;
    }
    if (!Thread.currentThread().isInterrupted()) {
      yieldUntil(ready, nanos);
    }
    boolean done = ready.getAsBoolean();
    if (!done && Thread.interrupted()) {
      throw new InterruptedException();
    }
    return done;
  }

  /** Lets a little time pass, for a call that cannot be interrupted. */
  void pass(long nanos) {
    checkCaller();
    if (closing && !current.equals(main)) {
      throw VerbsErrors.closed("The simulated network is closed.");
    }
    yieldUntil(() -> false, nanos);
  }

  private void yieldUntil(BooleanSupplier ready, long nanos) {
    Actor self = current;
    self.ready = ready;
    self.deadline = Timers.after(wire.now(), Math.max(0, nanos));
    waiting.add(self);
    Actor next = next();
    if (!next.equals(self)) {
      giveTurnTo(next);
      self.turn.acquireUninterruptibly();
    }
    if (self.interrupted) {
      Thread.currentThread().interrupt();
    }
    RuntimeException thrown = failure;
    if (thrown != null && self.equals(main)) {
      failure = null;
      throw thrown;
    }
  }

  private void giveTurnTo(Actor next) {
    current = next;
    next.turn.release();
  }

  /** Moves the clock until somebody can run. A failure is for the main thread to throw. */
  private Actor next() {
    while (failure == null) {
      long wake = Timers.NEVER;
      try {
        for (Actor actor : waiting) {
          if (actor.interrupted || actor.deadline <= wire.now() || actor.ready.getAsBoolean()) {
            waiting.remove(actor);
            return actor;
          }
          wake = Math.min(wake, actor.deadline);
        }
        wake = Math.min(wake, wire.nextEvent());
        if (wake == Timers.NEVER) {
          fail("Deadlock: every thread waits, with no packet in flight and no timer set", null);
        } else {
          wire.advanceTo(wake);
        }
      } catch (RuntimeException | Error e) {
        fail("The simulation failed", e);
      }
    }
    waiting.remove(main);
    return main;
  }

  private void fail(String what, @Nullable Throwable cause) {
    String when = "%s (seed %d, at %s)".formatted(what, seed, Duration.ofNanos(wire.now()));
    failure = new IllegalStateException(when + (cause == null ? "." : ": " + cause), cause);
  }

  /** Interrupts the forked tasks, and waits until they have ended. */
  void interruptAll() {
    checkCaller();
    closing = true;
    forked.forEach(actor -> actor.interrupted = true);
    while (!allEnded()) {
      yieldUntil(this::allEnded, ThreadScheduler.FOR_EVER);
    }
  }
}
