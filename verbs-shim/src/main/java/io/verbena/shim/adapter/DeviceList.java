package io.verbena.shim.adapter;

import static io.verbena.linux.Errno.ENODEV;

import io.verbena.linux.ErrnoException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/** The devices that some programs see, as rxe0, rxe1 and so on. It only ever grows. */
public final class DeviceList {
  private final int number;
  private final boolean automatic;
  private final List<ServedAdapter> adapters;

  /**
   * Makes a list.
   *
   * @param number tells its files from those of the daemon's other lists
   * @param automatic whether no interface was named, so that it takes on those that come later
   */
  public DeviceList(int number, boolean automatic, List<ServedAdapter> adapters) {
    this.number = number;
    this.automatic = automatic;
    this.adapters = new ArrayList<>(adapters);
  }

  /** The directory that stands in for /, within the daemon's. */
  public String directory() {
    return Integer.toString(number);
  }

  public boolean isAutomatic() {
    return automatic;
  }

  public List<ServedAdapter> adapters() {
    return Collections.unmodifiableList(adapters);
  }

  public ServedAdapter get(int index) {
    if (index < 0 || index >= adapters.size()) {
      throw ErrnoException.quietly(ENODEV);
    }
    return adapters.get(index);
  }

  public DeviceModel model() {
    return adapters.getFirst().model();
  }

  public String nameOf(int index) {
    return model().deviceName(index);
  }

  void addIfAbsent(ServedAdapter adapter) {
    if (!adapters.contains(adapter)) {
      adapters.add(adapter);
    }
  }
}
