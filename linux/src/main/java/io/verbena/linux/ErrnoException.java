package io.verbena.linux;

import java.util.Locale;

/** A command fails with an errno. The message is for the program's standard error, unless empty. */
public final class ErrnoException extends RuntimeException {
  private final int errno;

  @SuppressWarnings("AnnotateFormatMethod")
  public ErrnoException(int errno, String format, Object... arguments) {
    super(String.format(Locale.ROOT, format, arguments), null, false, false);
    this.errno = errno;
  }

  /** Fails without a message, for what libraries try as a matter of course, and do without. */
  public static ErrnoException quietly(int errno) {
    return new ErrnoException(errno, "");
  }

  /** Returns this failure with the name of the call that is refused. */
  public ErrnoException in(String verb) {
    return explanation().isEmpty()
        ? this
        : new ErrnoException(errno, "%s: %s", verb, explanation());
  }

  public int errno() {
    return errno;
  }

  public String explanation() {
    return String.valueOf(getMessage());
  }
}
