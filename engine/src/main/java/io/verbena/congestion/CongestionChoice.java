package io.verbena.congestion;

import io.verbena.verbs.CongestionControl;
import io.verbena.verbs.Counter;
import org.jspecify.annotations.Nullable;

/**
 * The congestion control of a queue pair.
 *
 * @param algorithm null for none
 * @param reason why, as a sentence
 */
public record CongestionChoice(@Nullable CongestionControl algorithm, String reason) {
  public static final String NONE = "none";

  public String name() {
    return algorithm == null ? NONE : algorithm.name();
  }

  public Counter counter() {
    return switch (algorithm) {
      case null -> Counter.CHOSE_NONE;
      case Dcqcn _ -> Counter.CHOSE_DCQCN;
      case Timely _ -> Counter.CHOSE_TIMELY;
      case Hpcc _ -> Counter.CHOSE_HPCC;
      default -> Counter.CHOSE_OTHER;
    };
  }

  public boolean uses(CongestionControl.Signal signal) {
    return algorithm != null && algorithm.signal() == signal;
  }
}
