package io.verbena.shim.adapter;

import io.verbena.device.SoftDevice;
import io.verbena.verbs.AsyncEvent;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;

/** Where a daemon's programs get their devices. Used inside the engine. */
public interface AdapterSource {
  /** Takes the news of devices. */
  interface Listener {
    void onPortEvent(ServedAdapter adapter, AsyncEvent.Type type);

    /** Something has changed that sysfs shows, and that has no event. */
    void onChange();

    /** The daemon has found something out that its programs' users should know. */
    void onCaveat(String sentence);
  }

  SoftDevice device();

  void tell(Listener listener);

  /** Returns work for the conductor. That returns what brings the source up to date. */
  default Supplier<Runnable> prepareReading() {
    return () -> () -> {};
  }

  /**
   * The devices of a program.
   *
   * @param interfaces those that it names, with commas between; empty for the usual ones
   * @param inUse the lists that programs have, since any other may be forgotten
   */
  DeviceList listFor(String interfaces, DeviceModel model, Set<DeviceList> inUse);

  /** The lists that have files, the latest last. */
  List<DeviceList> lists();

  /** Returns work for the conductor, which says whether a new daemon would reach more peers. */
  default Supplier<Boolean> prepareComparison() {
    return () -> false;
  }
}
