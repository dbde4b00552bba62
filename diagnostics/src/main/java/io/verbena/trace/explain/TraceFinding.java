package io.verbena.trace.explain;

import io.verbena.trace.HumanFormat;
import java.util.Locale;

/**
 * One cause of trouble on a connection.
 *
 * @param frame the frame in which it first shows; 0 if that is not known
 * @param count how often it happened
 * @param text what happened the first time, and what to do about it
 */
public record TraceFinding(
    FindingCause cause, Severity severity, long frame, long count, String text) {
  /** How much it matters. */
  public enum Severity {
    /** Nothing is wrong. */
    NOTE,
    /** The traffic could go on. */
    WARNING,
    /** The connection did not get past it. */
    ERROR;

    @Override
    public String toString() {
      return name().toLowerCase(Locale.ROOT);
    }
  }

  TraceFinding again() {
    return new TraceFinding(cause, severity, frame, count + 1, text);
  }

  /** The same, as an error, with a sentence on how it ended. */
  TraceFinding failed(String sentence) {
    return new TraceFinding(cause, Severity.ERROR, frame, count, text + " " + sentence);
  }

  /** The cause, and where and how often it shows. */
  public String heading() {
    String where = frame == 0 ? "" : (count > 1 ? ", first in frame " : ", frame ") + frame;
    return cause.label() + (count > 1 ? ", " + HumanFormat.count(count, "time") : "") + where;
  }
}
