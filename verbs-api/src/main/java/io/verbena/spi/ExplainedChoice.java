package io.verbena.spi;

import io.verbena.verbs.DeviceChoice;
import io.verbena.verbs.DeviceOptions;

/** A device, and why it is that one. */
public record ExplainedChoice(String name, String reason) implements DeviceChoice {
  public static ExplainedChoice software(String reason) {
    return new ExplainedChoice(DeviceOptions.SOFTWARE, reason);
  }
}
