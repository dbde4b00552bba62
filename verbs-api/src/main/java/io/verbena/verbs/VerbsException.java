package io.verbena.verbs;

import java.util.Locale;

/** A refused verb. The message names what was wrong and how to put it right. Nothing changed. */
public final class VerbsException extends RuntimeException {
  /** The kind of refusal. */
  public enum Reason {
    /** An argument, or the object's state, does not allow the call. */
    INVALID,
    /** A queue is full, or a {@link Limit} is reached. */
    EXHAUSTED,
    /** Other objects still use this one. */
    BUSY,
    /** The object, or its device, is closed or has failed. */
    CLOSED,
    /** This device cannot do that at all, though another may. */
    UNSUPPORTED
  }

  private final Reason reason;

  public VerbsException(Reason reason, String message) {
    super(message);
    this.reason = reason;
  }

  @SuppressWarnings("AnnotateFormatMethod")
  static VerbsException invalid(String format, Object... arguments) {
    return new VerbsException(Reason.INVALID, String.format(Locale.ROOT, format, arguments));
  }

  public Reason reason() {
    return reason;
  }
}
