package io.verbena.sm.text;

import java.util.HexFormat;
import java.util.regex.Pattern;

/** Makes text that others wrote, such as a node's description, safe for logs and terminals. */
public final class PrintableText {
  private static final int LONGEST_QUOTE = 60;
  private static final Pattern UNPRINTABLE =
      Pattern.compile("[\\p{Cc}\\p{Cf}\\p{Cs}\\p{Cn}\\p{Zl}\\p{Zp}]");

  private PrintableText() {}

  /** The text with a question mark for each control, format or unassigned character. */
  public static String of(String text) {
    return UNPRINTABLE.matcher(text).replaceAll("?");
  }

  /** The text in quotes, cut short if it is long. */
  public static String quoted(String text) {
    boolean cut = text.length() > LONGEST_QUOTE;
    return "'" + of(cut ? text.substring(0, LONGEST_QUOTE) : text) + (cut ? "...'" : "'");
  }

  /** A GUID as the InfiniBand tools write it. */
  public static String guid(long guid) {
    return "0x" + HexFormat.of().toHexDigits(guid);
  }

  /** A node's printable description in quotes, if it has one, and its GUID. */
  public static String node(String description, long guid) {
    return description.isEmpty() ? guid(guid) : "\"" + description + "\" (" + guid(guid) + ")";
  }
}
