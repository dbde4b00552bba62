package io.verbena.device;

import static java.util.Objects.requireNonNull;

import io.verbena.spi.VerbsErrors;

/** Checks that an object that a program passes in is one of this device's. */
final class SameDeviceCheck {
  /** An object of a software device. */
  public interface Owned {
    SoftDevice device();
  }

  private SameDeviceCheck() {}

  static <T extends Owned> T own(SoftDevice device, Class<T> type, String name, Object handle) {
    if (type.isInstance(requireNonNull(handle, name))
        && type.cast(handle).device().equals(device)) {
      return type.cast(handle);
    }
    throw VerbsErrors.invalid(name + " is of another device. Make one on this device.");
  }
}
