package io.verbena.shim;

import io.verbena.verbs.Device;
import java.util.function.Supplier;

/** Whoever records a daemon's device, or publishes its metrics. */
public interface DaemonObserver {
  /** What is being done now. */
  default ObservationSettings observation() {
    return ObservationSettings.NONE;
  }

  /** Why the recording has stopped, or else empty. */
  default String trouble() {
    return "";
  }

  /** The device has opened, and no program is served yet. Any thread may ask for its activity. */
  default void opened(Device device, String name, Supplier<ActivitySnapshot> activity) {}

  /** The device has closed. A successor may start as soon as this returns. */
  default void close() {}
}
