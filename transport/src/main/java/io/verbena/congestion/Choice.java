package io.verbena.congestion;

import io.verbena.verbs.CongestionControl;
import org.jspecify.annotations.Nullable;

/**
 * The congestion control of a queue pair.
 *
 * @param algorithm null for none
 * @param reason why, as a sentence
 */
public record Choice(@Nullable CongestionControl algorithm, String reason) {
  public static final String NONE = "none";

  public String name() {
    return algorithm == null ? NONE : algorithm.name();
  }

  public boolean uses(CongestionControl.Signal signal) {
    return algorithm != null && algorithm.signal() == signal;
  }
}
