package io.verbena.spi;

import io.verbena.verbs.VerbsException;

/** Makes the exceptions of refused verbs. */
public final class VerbsErrors {
  private VerbsErrors() {}

  public static VerbsException invalid(String message) {
    return new VerbsException(VerbsException.Reason.INVALID, message);
  }

  public static VerbsException exhausted(String message) {
    return new VerbsException(VerbsException.Reason.EXHAUSTED, message);
  }

  public static VerbsException busy(String message) {
    return new VerbsException(VerbsException.Reason.BUSY, message);
  }

  public static VerbsException closed(String message) {
    return new VerbsException(VerbsException.Reason.CLOSED, message);
  }

  public static VerbsException unsupported(String message) {
    return new VerbsException(VerbsException.Reason.UNSUPPORTED, message);
  }

  /** Returns {@code value}, or refuses it by name. */
  public static int checkRange(String name, int value, long least, long most) {
    if (value < least || value > most) {
      throw invalid(name + " is " + value + ": use a value from " + least + " to " + most + ".");
    }
    return value;
  }
}
