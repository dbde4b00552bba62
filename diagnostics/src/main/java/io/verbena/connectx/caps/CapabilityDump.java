package io.verbena.connectx.caps;

import io.verbena.connectx.text.HexDumpRow;
import io.verbena.connectx.text.PastedText;
import io.verbena.nic.caps.CapabilityType;
import io.verbena.nic.caps.HcaCapabilities;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.Arrays;
import java.util.EnumMap;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Capability pages as text: rows of hex, each page under its type in brackets, such as {@code
 * [qos]}. A lone page may instead be named by the {@code Node:} line that mlx5ctl prints.
 */
public final class CapabilityDump {
  private static final Pattern HEADING = Pattern.compile("\\[([\\w-]+)]");
  private static final Pattern NODE = Pattern.compile("Node: (\\w+)");
  private static final String TYPES =
      Arrays.toString(CapabilityType.values()).replaceAll("[\\[\\]]", "");

  private CapabilityDump() {}

  public static String format(HcaCapabilities capabilities) {
    StringBuilder text = new StringBuilder();
    capabilities.pages().forEach((type, page) -> text.append(headed(type, HexDumpRow.dump(page))));
    return text.toString();
  }

  /** Gives rows that do not name their page a heading. */
  public static String headed(CapabilityType type, String rows) {
    return "[" + type + "]\n" + rows;
  }

  public static boolean recognises(String text) {
    return namedType(text, HEADING).or(() -> namedType(text, NODE)).isPresent();
  }

  public static CapabilityType type(String name) throws IOException {
    return CapabilityType.named(name)
        .orElseThrow(
            () ->
                new IOException(
                    "No capability page is named %s. Use one of %s."
                        .formatted(PastedText.quoted(name), TYPES)));
  }

  public static HcaCapabilities parse(String text) throws IOException {
    Map<CapabilityType, ByteArrayOutputStream> pages = new EnumMap<>(CapabilityType.class);
    CapabilityType type = namedType(text, NODE).orElse(null);
    for (String line : PastedText.lines(text)) {
      Matcher heading = HEADING.matcher(line);
      Optional<HexDumpRow> row = HexDumpRow.parse(line);
      if (heading.matches()) {
        type = type(heading.group(1));
        if (pages.containsKey(type)) {
          throw new IOException("The %s page is there twice.".formatted(type));
        }
      } else if (row.isPresent()) {
        if (type == null) {
          throw new IOException(
              "The dump does not say which page it is. Give --type with one of %s."
                  .formatted(TYPES));
        }
        append(type, pages.computeIfAbsent(type, _ -> new ByteArrayOutputStream()), row.get());
      }
    }
    if (pages.isEmpty()) {
      throw new IOException("There is no capability page in it: expected rows of hex bytes.");
    }
    Map<CapabilityType, byte[]> bytes = new EnumMap<>(CapabilityType.class);
    pages.forEach((name, page) -> bytes.put(name, page.toByteArray()));
    return new HcaCapabilities(bytes);
  }

  private static void append(CapabilityType type, ByteArrayOutputStream page, HexDumpRow row)
      throws IOException {
    int offset = row.offset().orElse(page.size());
    if (offset != page.size()) {
      throw new IOException(
          "The %s page has a row at 0x%x, where 0x%x should follow."
              .formatted(type, offset, page.size()));
    }
    page.writeBytes(row.bytes());
    if (page.size() > HcaCapabilities.PAGE_BYTES) {
      throw new IOException(
          "The %s page is longer than %d bytes. Leave out the reply's 16-byte header."
              .formatted(type, HcaCapabilities.PAGE_BYTES));
    }
  }

  private static Optional<CapabilityType> namedType(String text, Pattern line) {
    return PastedText.matching(text, line).stream()
        .flatMap(found -> CapabilityType.named(found.group(1)).stream())
        .findFirst();
  }
}
