package io.verbena.resource;

import io.verbena.spi.VerbsErrors;
import io.verbena.verbs.Limit;
import java.util.Locale;

/** Counts the objects of one kind against their limit. Used inside the engine. */
public final class Quota {
  private final String name;
  private final long most;
  private long used;

  public Quota(Limit limit) {
    this(limit.name().toLowerCase(Locale.ROOT).replace('_', ' '), DeviceLimits.of(limit));
  }

  public Quota(String name, long most) {
    this.name = name;
    this.most = most;
  }

  public void take() {
    if (used == most) {
      throw VerbsErrors.exhausted(
          "The device has reached its limit of %d %s. Close some first.".formatted(used, name));
    }
    used++;
  }

  public void giveBack() {
    used--;
  }

  public long most() {
    return most;
  }
}
