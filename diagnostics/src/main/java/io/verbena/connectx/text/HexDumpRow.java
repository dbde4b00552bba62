package io.verbena.connectx.text;

import java.io.IOException;
import java.util.HexFormat;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A line of a hex dump: bytes as pairs of digits, perhaps after an offset and a colon. */
@SuppressWarnings("ArrayRecordComponent") // Rows are never compared or changed.
public record HexDumpRow(OptionalInt offset, byte[] bytes) {
  private static final Pattern ROW =
      Pattern.compile(
          "(?:(?:0[xX])?(\\p{XDigit}{4,7}): |(?=\\p{XDigit}{2}(?: \\p{XDigit}{2}\\b|$)))(.*)");
  private static final HexFormat PAIRS = HexFormat.ofDelimiter(" ");
  private static final int BYTES_IN_ROW = 16;

  /**
   * Reads one of {@link PastedText#lines}.
   *
   * @throws IOException if it starts as a row and is damaged, since to skip it would shift the rest
   */
  public static Optional<HexDumpRow> parse(String line) throws IOException {
    Matcher row = ROW.matcher(line);
    if (!row.matches()) {
      return Optional.empty();
    }
    OptionalInt offset =
        row.group(1) == null
            ? OptionalInt.empty()
            : OptionalInt.of(HexFormat.fromHexDigits(row.group(1)));
    try {
      return Optional.of(new HexDumpRow(offset, PAIRS.parseHex(row.group(2))));
    } catch (IllegalArgumentException e) {
      throw new IOException(
          "The row %s is damaged: each byte needs two hex digits."
              .formatted(PastedText.quoted(line)),
          e);
    }
  }

  /** The bytes as rows, in ethtool's form. */
  public static String dump(byte[] bytes) {
    StringBuilder text = new StringBuilder();
    for (int at = 0; at < bytes.length; at += BYTES_IN_ROW) {
      int end = Math.min(at + BYTES_IN_ROW, bytes.length);
      text.append("0x%04x: %s\n".formatted(at, PAIRS.formatHex(bytes, at, end)));
    }
    return text.toString();
  }
}
