package io.verbena.connectx.config;

import java.util.LinkedHashMap;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A field of a {@link NvTlv}: a row of mstflint's database. */
final class NvParameter {
  private static final Pattern PLACE = Pattern.compile("0x(\\p{XDigit}+)\\.(\\d+)");
  private static final Pattern LABEL = Pattern.compile("([^=,\\s]+)=(0x\\p{XDigit}+|\\d+)");

  private final NvTlv tlv;
  private final Map<String, String> row;
  private final int count;
  private final int width;
  private final int firstBit;
  private final Map<String, Long> labels = new LinkedHashMap<>();

  NvParameter(NvTlv tlv, Map<String, String> row) {
    this.tlv = tlv;
    this.row = row;
    count = Math.max(1, Integer.parseInt("0" + column("array_length")));
    width = bits(column("size")) / count;
    // The database gives the lowest bit within a big-endian word.
    int offset = bits(column("offset"));
    firstBit = offset / 32 * 32 + Math.max(0, 32 - offset % 32 - width);
    if (type().equals("BOOL")) {
      labels.put("False", 0L);
      labels.put("True", 1L);
    }
    LABEL
        .matcher(column("textual_values"))
        .results()
        .forEach(label -> labels.put(label.group(1), Long.decode(label.group(2))));
  }

  private static int bits(String place) {
    Matcher parts = PLACE.matcher(place);
    if (!parts.matches()) {
      throw new NumberFormatException("'" + place + "' is no offset or size");
    }
    return Integer.parseInt(parts.group(1), 16) * Byte.SIZE + Integer.parseInt(parts.group(2));
  }

  /** A column of the row, or an empty text. */
  String column(String name) {
    return row.getOrDefault(name, "").strip();
  }

  NvTlv tlv() {
    return tlv;
  }

  String type() {
    return column("type");
  }

  /** The TLV's name and the field's, as the database's rules write them. */
  String path() {
    return tlv.name() + "." + column("name");
  }

  /** Whether {@code mstconfig set} has a name for it. */
  boolean isSettable() {
    return !column("mlxconfig_name").isEmpty() && !tlv.capability();
  }

  /** Its name in mstconfig, or else its path; with the port's suffix if it is of a port. */
  String name(String suffix) {
    boolean applies =
        suffix.startsWith("@") || (!tlv.prefix().isEmpty() && suffix.startsWith(tlv.prefix()));
    return (isSettable() ? column("mlxconfig_name") : path()) + (applies ? suffix : "");
  }

  /** The description, less the line breaks of the manual that it was cut from. */
  String meaning() {
    return column("description")
        .replaceAll("\\\\;(?=0x|[A-Z][a-z]|[a-z_]+:)", " ")
        .replace("\\;", "")
        .replaceAll("\\s+", " ")
        .strip();
  }

  /** The number of elements: 1 unless it is an array or a text. */
  int count() {
    return count;
  }

  /** The bits in one element. */
  int width() {
    return width;
  }

  int firstBit() {
    return firstBit;
  }

  Map<String, Long> labels() {
    return labels;
  }

  /** A value as mstconfig shows it. */
  String show(long value) {
    String number = Long.toUnsignedString(value);
    return labels.entrySet().stream()
        .filter(label -> label.getValue() == value)
        .map(label -> label.getKey() + "(" + number + ")")
        .findFirst()
        .orElse(type().equals("BINARY") ? "0x" + Long.toHexString(value) : number);
  }
}
