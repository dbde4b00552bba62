package io.verbena.device;

import io.verbena.verbs.DeviceChoice;
import io.verbena.verbs.DeviceOptions;

/** A device, and why it is that one. */
public record Chosen(String name, String reason) implements DeviceChoice {
  public static Chosen software(String reason) {
    return new Chosen(DeviceOptions.SOFTWARE, reason);
  }
}
