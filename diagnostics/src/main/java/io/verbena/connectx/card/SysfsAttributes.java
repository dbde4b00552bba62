package io.verbena.connectx.card;

import io.verbena.connectx.text.PastedText;
import java.io.IOException;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;

/**
 * The attributes of one device, from lines of a path and its value: with a tab between them, or a
 * colon as {@code grep -r .} prints.
 *
 * @param values by path
 */
record SysfsAttributes(Map<String, String> values) {
  static final Pattern PCI_ADDRESS =
      Pattern.compile("\\p{XDigit}{4,5}:\\p{XDigit}{2}:\\p{XDigit}{2}\\.[0-7]");

  private static final Pattern ENTRY =
      Pattern.compile(
          "(\\S*(?:/ports/\\d+/(?:state|rate|link_layer|(?:hw_)?counters/\\w+)"
              + "|/(?:vendor|device|fw_ver|board_id|hca_type|operstate|speed|(?:current|max)_link_\\w+)))[: ] ?(.+)");
  private static final Pattern OWNER =
      Pattern.compile("(?:.*?\\b(?:infiniband|net)/)?(?:\\./)?([^/]*)/.*");
  private static final Pattern PORT = Pattern.compile("/ports/(\\d{1,9})/");
  private static final Pattern PROMPT = Pattern.compile("[$#%>].*");

  static boolean recognises(String text) {
    return !entries(text).isEmpty();
  }

  private static List<MatchResult> entries(String text) {
    return PastedText.matching(text, ENTRY).stream()
        .filter(entry -> !PROMPT.matcher(entry.group(2)).matches())
        .toList();
  }

  static List<SysfsAttributes> devices(String text) throws IOException {
    for (String line : text.lines().toList()) {
      if (line.contains("\t") && recognises(line) && cells(line) > 2) {
        throw new IOException(
            "The line %s has %d columns. Keep only the path and its value."
                .formatted(PastedText.quoted(PastedText.lines(line).getFirst()), cells(line)));
      }
    }
    Map<String, SysfsAttributes> devices = new LinkedHashMap<>();
    for (MatchResult entry : entries(text)) {
      String path = entry.group(1);
      if (!entry.group(2).matches(formOf(path))) {
        throw new IOException(
            "The value of %s is %s, which sysfs never prints. Give the text as it was saved."
                .formatted(path, PastedText.quoted(entry.group(2))));
      }
      String name = pciAddress(path).orElseGet(() -> owner(path));
      if (name.equals(".") || name.equals("ports")) {
        throw new IOException(
            "The path %s does not name its device. Give grep the directory's whole path."
                .formatted(path));
      }
      SysfsAttributes device =
          devices.computeIfAbsent(name, _ -> new SysfsAttributes(new LinkedHashMap<>()));
      String earlier = device.values.put(path, entry.group(2));
      if (earlier != null && !earlier.equals(entry.group(2))) {
        throw new IOException(
            "It has two values of %s, as if it were two samples. Give one.".formatted(path));
      }
    }
    return List.copyOf(devices.values());
  }

  private static int cells(String line) {
    return PastedText.lines(line.replace('\t', '\n')).size();
  }

  /** What the kernel prints in a file. Anything else would pass for a value that is not known. */
  private static String formOf(String path) {
    if (path.contains("counters/")) {
      return "\\d{1,20}|N/A.*";
    }
    return switch (path.substring(path.lastIndexOf('/') + 1)) {
      case "vendor", "device" -> "0x\\p{XDigit}{4}";
      case "state" -> "(\\d+: )?\\w+";
      case "rate" -> "[\\d.]+ Gb/sec( \\([^()]*\\))?";
      case "link_layer", "operstate" -> "\\w+";
      case "speed", "current_link_width", "max_link_width" -> "-?\\d+";
      default -> ".*";
    };
  }

  /** The only device of the text; one with no attributes if it has none. */
  static SysfsAttributes only(String text) throws IOException {
    List<SysfsAttributes> devices = devices(text);
    if (devices.size() > 1) {
      throw new IOException(
          "It has the sysfs files of %d devices. Give those of one.".formatted(devices.size()));
    }
    return devices.isEmpty() ? new SysfsAttributes(Map.of()) : devices.getFirst();
  }

  /** The value of the first file of this name. Of the ports, only the lowest counts. */
  Optional<String> get(String name) {
    return pathOf(name).map(values::get);
  }

  /** The RDMA device or the interface that has a file of this name. */
  Optional<String> ownerOf(String name) {
    return pathOf(name).map(SysfsAttributes::owner);
  }

  Optional<String> pciAddress() {
    return values.keySet().stream().findFirst().flatMap(SysfsAttributes::pciAddress);
  }

  private Optional<String> pathOf(String name) {
    // grep lists directories in no order.
    Optional<Integer> lowest =
        values.keySet().stream()
            .flatMap(path -> port(path).stream())
            .min(Comparator.naturalOrder());
    return values.keySet().stream()
        .filter(path -> path.endsWith("/" + name))
        .filter(path -> port(path).isEmpty() || port(path).equals(lowest))
        .findFirst();
  }

  private static Optional<Integer> port(String path) {
    return PORT.matcher(path).results().findFirst().map(found -> Integer.valueOf(found.group(1)));
  }

  /** The last in the path, since bridges come before it. */
  private static Optional<String> pciAddress(String path) {
    return PCI_ADDRESS.matcher(path).results().map(MatchResult::group).reduce((_, last) -> last);
  }

  private static String owner(String path) {
    return OWNER.matcher(path).replaceFirst("$1");
  }
}
