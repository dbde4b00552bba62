package io.verbena.sm.sa;

import org.jspecify.annotations.Nullable;

/** A request that gets an error status. It has a message only if an operator should hear of it. */
final class Refusal extends Exception {
  private final int status;

  Refusal(int status) {
    this(status, null);
  }

  Refusal(int status, @Nullable String message) {
    super(message, null, false, false);
    this.status = status;
  }

  static void unless(boolean condition, int status) throws Refusal {
    if (!condition) {
      throw new Refusal(status);
    }
  }

  int status() {
    return status;
  }
}
