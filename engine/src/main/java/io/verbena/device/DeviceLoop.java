package io.verbena.device;

import io.verbena.engine.Conductor;
import io.verbena.timer.Timers;
import io.verbena.verbs.Tap;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * One of a device's event loops, for a front that keeps all of a program's objects on one. Its
 * methods are called inside the first engine.
 */
public final class DeviceLoop implements Executor, Conductor {
  private final EngineGroup group;
  private final int index;
  private final DrivenEngine loop;

  DeviceLoop(EngineGroup group, int index) {
    this.group = group;
    this.index = index;
    loop = group.all().get(index);
  }

  /** Gives the loop its thread, unless it has one. */
  public void activate() {
    loop.driver().activate();
  }

  /** Runs an action inside the loop. The queue pairs that it makes belong there. */
  @Override
  public void execute(Runnable action) {
    group.runFor(index, action);
  }

  /** Timers that fire inside this loop alone, so their actions must call no verb. */
  public Timers timers() {
    return loop.engine().timers();
  }

  /** Any loop may call this. The result comes back inside the first engine and this one. */
  @Override
  public <T> void offload(Supplier<T> work, Consumer<Supplier<T>> then) {
    group.first().driver().offload(work, outcome -> execute(() -> then.accept(outcome)));
  }

  /** As {@link EngineDriver#catchUp}. Called inside the loop. */
  public void catchUp() {
    loop.driver().catchUp();
  }

  public @Nullable Tap tap() {
    return loop.engine().tap();
  }

  /** As {@link EngineDriver#load}. */
  public double load() {
    return loop.driver().load();
  }

  /**
   * Lets the objects of two loops use each other. From now on both take turns with the first, since
   * they share its lock.
   */
  public void tieTo(DeviceLoop other) {
    if (index != other.index) {
      group.tieToFirst(index);
      group.tieToFirst(other.index);
    }
  }

  /** Whether the loop takes turns with the first, and so adds no core. */
  public boolean isTied() {
    return group.isTied(index);
  }
}
