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
  private static final class SimulatedThread {
    final Semaphore turn = new Semaphore(0);
    @Nullable Thread thread;
    BooleanSupplier ready = () -> true;
    long deadline;
    boolean interrupted;
  }

  private final SimulatedLink link;
  private final long seed;
  private final SimulatedThread main = new SimulatedThread();
  private final ArrayDeque<SimulatedThread> waiting = new ArrayDeque<>();
  private final List<SimulatedThread> forked = new ArrayList<>();
  private volatile SimulatedThread current = main;
  private @Nullable RuntimeException failure;
  private boolean closing;

  CooperativeThreads(SimulatedLink link, long seed) {
    this.link = link;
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
    var _ = start(task);
  }

  /** Starts a task, and returns what interrupts it. */
  Runnable start(SimulatedNetwork.Task task) {
    checkCaller();
    SimulatedThread child = new SimulatedThread();
    forked.add(child);
    waiting.add(child);
    child.thread = Thread.ofVirtual().start(() -> run(child, task));
    return () -> child.interrupted = true;
  }

  private void run(SimulatedThread child, SimulatedNetwork.Task task) {
    child.turn.acquireUninterruptibly();
    try {
      if (!closing) {
        task.run();
      }
    } catch (Exception | Error e) {
      if (!closing) {
        fail("A forked task failed", e);
      }
    }
    forked.remove(child);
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
    SimulatedThread self = current;
    self.ready = ready;
    self.deadline = Timers.after(link.now(), Math.max(0, nanos));
    waiting.add(self);
    SimulatedThread next = next();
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

  private void giveTurnTo(SimulatedThread next) {
    current = next;
    next.turn.release();
  }

  /** Moves the clock until somebody can run. A failure is for the main thread to throw. */
  private SimulatedThread next() {
    while (failure == null) {
      long wake = Timers.NEVER;
      try {
        for (SimulatedThread other : waiting) {
          if (other.interrupted || other.deadline <= link.now() || other.ready.getAsBoolean()) {
            waiting.remove(other);
            return other;
          }
          wake = Math.min(wake, other.deadline);
        }
        wake = Math.min(wake, link.nextEvent());
        if (wake == Timers.NEVER) {
          fail("Deadlock: every thread waits, with no packet in flight and no timer set", null);
        } else {
          link.advanceTo(wake);
        }
      } catch (RuntimeException | Error e) {
        fail("The simulation failed", e);
      }
    }
    waiting.remove(main);
    return main;
  }

  private void fail(String what, @Nullable Throwable cause) {
    String when = "%s (seed %d, at %s)".formatted(what, seed, Duration.ofNanos(link.now()));
    failure = new IllegalStateException(when + (cause == null ? "." : ": " + cause), cause);
  }

  /** Interrupts the forked tasks, and waits until they have ended. */
  void interruptAll() {
    checkCaller();
    closing = true;
    forked.forEach(other -> other.interrupted = true);
    while (!allEnded()) {
      yieldUntil(this::allEnded, ThreadScheduler.FOR_EVER);
    }
  }
}
