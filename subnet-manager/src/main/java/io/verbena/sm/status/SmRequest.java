package io.verbena.sm.status;

import java.io.IOException;
import java.util.List;

/** What a command asks of a running subnet manager. */
public record SmRequest(Kind kind, List<String> arguments) {
  /** The arguments of each are nodes or cables, as {@code NODE} or {@code NODE:PORT}. */
  public enum Kind {
    STATUS,
    DRAIN,
    UNDO_DRAIN,
    REROUTE,
    /** Describe the routes, and what losing these would do. */
    PLAN,
    /** The same, with a drawing. */
    PLAN_AND_DRAW
  }

  /**
   * What came of a request.
   *
   * @param drawing the lines of an SVG file, if one was asked for
   */
  public record Answer(boolean success, List<String> lines, List<String> drawing) {}

  /** Does what is asked. The message of an IOException or IllegalArgumentException refuses it. */
  public interface Handler {
    Answer answer(SmRequest request) throws IOException;
  }
}
