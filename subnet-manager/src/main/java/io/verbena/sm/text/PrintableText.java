package io.verbena.sm.text;

import java.util.HexFormat;

/** Makes text that others wrote, such as a node's description, safe for logs and terminals. */
public final class PrintableText {
  private static final int LONGEST_QUOTE = 60;

  private PrintableText() {}

  /** The text with a question mark for each control, format or unassigned character. */
  public static String of(String text) {
    StringBuilder safe = new StringBuilder(text.length());
    for (int at = 0; at < text.length(); ) {
      int character = text.codePointAt(at);
      safe.appendCodePoint(isPrintable(character) ? character : '?');
      at += Character.charCount(character);
    }
    return safe.toString();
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

  private static boolean isPrintable(int character) {
    return switch (Character.getType(character)) {
      case Character.CONTROL,
          Character.FORMAT,
          Character.SURROGATE,
          Character.UNASSIGNED,
          Character.LINE_SEPARATOR,
          Character.PARAGRAPH_SEPARATOR ->
          false;
      default -> true;
    };
  }
}
