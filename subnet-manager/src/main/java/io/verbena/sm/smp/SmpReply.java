package io.verbena.sm.smp;

/**
 * How a request ended.
 *
 * @param data the attribute, if {@link #ok}
 */
@SuppressWarnings("ArrayRecordComponent")
public record SmpReply(int status, byte[] data) {
  static final SmpReply TIMED_OUT = new SmpReply(-1, new byte[0]);

  public boolean ok() {
    return status == 0;
  }

  public boolean answered() {
    return status >= 0;
  }

  /** What went wrong, to follow a node's name. */
  public String failure(String what) {
    return answered()
        ? "refuses %s with status 0x%04x".formatted(what, status)
        : "does not answer for " + what;
  }
}
