package io.verbena.sm.text;

/**
 * Numbers as C's {@code strtoul} reads them, and so OpenSM: hex after {@code 0x}, octal after
 * {@code 0}, otherwise decimal. A failure is an {@link IllegalArgumentException} fit to be shown.
 */
public final class CStyleNumbers {
  private static final int GUID_DIGITS = 16;

  private CStyleNumbers() {}

  /** Any unsigned 64-bit number. */
  public static long unsigned(String text) {
    try {
      if (isHex(text)) {
        return Long.parseUnsignedLong(text.substring(2), 16);
      }
      return Long.parseUnsignedLong(text, text.startsWith("0") ? 8 : 10);
    } catch (NumberFormatException e) {
      throw new IllegalArgumentException(
          PrintableText.quoted(text) + " is not a number of up to 64 bits, in decimal or after 0x",
          e);
    }
  }

  public static long between(long least, long most, String text) {
    long value = unsigned(text);
    if (value < least || value > most) {
      throw new IllegalArgumentException(
          PrintableText.quoted(text) + " is not between " + least + " and " + most);
    }
    return value;
  }

  /** As {@link #between}, with {@code subject} in front of a failure's message. */
  public static int named(String subject, long least, long most, String text) {
    try {
      return (int) between(least, most, text);
    } catch (IllegalArgumentException e) {
      throw new IllegalArgumentException(subject + ": " + e.getMessage(), e);
    }
  }

  /** A GUID. Sixteen digits with no {@code 0x} were surely meant as hex, so they are refused. */
  public static long guid(String text) {
    if (!isHex(text) && text.length() == GUID_DIGITS && text.startsWith("0")) {
      throw new IllegalArgumentException(PrintableText.quoted(text) + " needs 0x before it");
    }
    return unsigned(text);
  }

  /** A number that is hex with or without {@code 0x}, as the other methods read it. */
  public static String asHex(String text) {
    return isHex(text) ? text : "0x" + text;
  }

  private static boolean isHex(String text) {
    return text.startsWith("0x") || text.startsWith("0X");
  }
}
