package io.verbena.sm.sa;

import org.jspecify.annotations.Nullable;

/** A request that gets an error status. It has a message only if an operator should hear of it. */
final class SaStatusException extends Exception {
  private final int status;

  SaStatusException(int status) {
    this(status, null);
  }

  SaStatusException(int status, @Nullable String message) {
    super(message, null, false, false);
    this.status = status;
  }

  static void unless(boolean condition, int status) throws SaStatusException {
    if (!condition) {
      throw new SaStatusException(status);
    }
  }

  int status() {
    return status;
  }
}
