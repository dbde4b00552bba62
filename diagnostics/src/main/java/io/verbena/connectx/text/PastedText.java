package io.verbena.connectx.text;

import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Undoes what terminals and mail do to a tool's output. Prompts and other strange lines stay: each
 * reader passes over what is not its own.
 */
public final class PastedText {
  private static final Pattern COLOUR = Pattern.compile("\\e\\[[0-9;?]*[A-Za-z]");
  private static final Pattern SPACE = Pattern.compile("[\\h\\p{Cc}\\p{Cf}]+");
  private static final int LONGEST_QUOTE = 60;

  private PastedText() {}

  /** The lines that are not blank, with single spaces, and no colours or control characters. */
  public static List<String> lines(String text) {
    return text.lines()
        .map(line -> SPACE.matcher(COLOUR.matcher(line).replaceAll("")).replaceAll(" ").strip())
        .filter(line -> !line.isEmpty())
        .toList();
  }

  /** The lines that match as a whole. */
  public static List<MatchResult> matching(String text, Pattern pattern) {
    return lines(text).stream()
        .map(pattern::matcher)
        .filter(Matcher::matches)
        .map(Matcher::toMatchResult)
        .toList();
  }

  /** A line for a message: in quotes, and cut short if it is long. */
  public static String quoted(String line) {
    return line.length() > LONGEST_QUOTE
        ? "'" + line.substring(0, LONGEST_QUOTE) + "...'"
        : "'" + line + "'";
  }
}
