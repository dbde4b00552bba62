package io.verbena.device;

import io.verbena.engine.Limits;
import io.verbena.engine.Refusal;
import io.verbena.verbs.Limit;
import java.util.Locale;

/** Counts the objects of one kind against their limit. Used inside the engine. */
final class Quota {
  private final Limit limit;
  private long used;

  Quota(Limit limit) {
    this.limit = limit;
  }

  void take() {
    if (used == Limits.of(limit)) {
      throw Refusal.exhausted(
          "The device has reached its limit of %d %s. Close some first."
              .formatted(used, limit.name().toLowerCase(Locale.ROOT).replace('_', ' ')));
    }
    used++;
  }

  void giveBack() {
    used--;
  }
}
