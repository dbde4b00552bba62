package io.verbena.wait;

import static java.util.Objects.requireNonNull;

import io.verbena.verbs.Device;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/** A program's callback that is to run once. Any thread may arm it or fire it. */
public final class OneShotCallback {
  private final AtomicReference<@Nullable Runnable> armed = new AtomicReference<>();

  public void arm(Runnable callback) {
    armed.set(requireNonNull(callback));
  }

  public boolean isArmed() {
    return armed.get() != null;
  }

  /** Runs the callback, if there is one. What it throws must not fail the device. */
  public void fire() {
    Runnable callback = isArmed() ? armed.getAndSet(null) : null;
    try {
      if (callback != null) {
        callback.run();
      }
    } catch (RuntimeException e) {
      System.getLogger(Device.class.getName())
          .log(System.Logger.Level.WARNING, "A completion queue's callback has failed.", e);
    }
  }
}
