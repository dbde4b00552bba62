package io.verbena.device;

import io.verbena.engine.Conductor;
import io.verbena.timer.Timers;

/**
 * One of a device's event loops, for a front that keeps all of a program's objects on one. Its
 * methods are called inside the first engine.
 */
public final class DeviceLoop {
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
  public void run(Runnable action) {
    group.runFor(index, action);
  }

  /** Timers that fire inside this loop alone, so their actions must call no verb. */
  public Timers timers() {
    return loop.engine().timers();
  }

  /** A conductor whose results come back inside this loop alone. */
  public Conductor conductor() {
    return loop.driver();
  }

  /** As {@link EngineDriver#load}. */
  public double load() {
    return loop.driver().load();
  }

  /** Makes the loop take turns with the first from now on, and so with any other that does. */
  public void shareLock() {
    if (index > 0) {
      run(() -> loop.driver().shareLockWith(group.first().driver()));
    }
  }
}
