package io.verbena.cli;

import io.verbena.linux.Libc;
import io.verbena.perf.ProgressObserver;
import java.io.PrintWriter;
import java.util.Locale;

/** A line that rewrites itself while a run goes on, and is gone afterwards. */
final class ProgressLine implements ProgressObserver, AutoCloseable {
  private static final String ERASE = "\r\033[K";
  private static final int STANDARD_ERROR = 2;

  private final PrintWriter err;
  private final long messageBytes;
  private final boolean shown = standardErrorIsTerminal();

  ProgressLine(PrintWriter err, long messageBytes) {
    this.err = err;
    this.messageBytes = messageBytes;
  }

  /** {@link System#console()} would answer for standard input and output instead. */
  private static boolean standardErrorIsTerminal() {
    return !"dumb".equals(System.getenv("TERM"))
        && Libc.has("isatty")
        && Libc.call("isatty", STANDARD_ERROR) == 1;
  }

  @Override
  public void update(boolean warmingUp, long nanos, long messages) {
    if (shown) {
      double seconds = Math.max(nanos, 1) / 1e9;
      err.printf(
          Locale.ROOT,
          "%s%s %.1f s: %.2f Gbit/s, %,.0f messages/s",
          ERASE,
          warmingUp ? "warming up" : "measuring",
          seconds,
          messages / seconds * messageBytes * Byte.SIZE / 1e9,
          messages / seconds);
      err.flush();
    }
  }

  @Override
  public void close() {
    if (shown) {
      err.print(ERASE);
      err.flush();
    }
  }
}
