package io.verbena.sm.topology;

import static java.util.regex.Pattern.CASE_INSENSITIVE;

import io.verbena.sm.text.BadFileException;
import io.verbena.sm.text.NumberedLine;
import io.verbena.sm.text.PrintableText;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Parses the plain form of ibnetdiscover: a record for each node, and in it a line for each cable.
 *
 * <pre>
 * switchguid=0x2c5eab0300b87b40(2c5eab0300b87b40)
 * Switch 65 "S-2c5eab0300b87b40"  # "leaf-04" enhanced port 0 lid 73 lmc 0
 * [1] "H-e09d7303007a4bd8"[1](e09d7303007a4bd8)  # "c01 mlx5_5" lid 647 4xNDR
 * </pre>
 */
final class NodeListingParser {
  private static final String PORT = "\\[(\\d{1,4})\\](?:\\[ext \\d+\\])?(?:\\s*\\((\\w+)\\))?";
  private static final Pattern CABLE = Pattern.compile(PORT + "\\s*\"([^\"]+)\"\\s*" + PORT);
  private static final Pattern NODE =
      Pattern.compile(
          "(switch|ca|hca|rt)\\s+(\\d{1,4})\\s+\"([^\"]+)\"\\s*(?:#[^\"]*(?:\"(.*)\")?[^\"]*)?",
          CASE_INSENSITIVE);
  private static final Pattern GUID =
      Pattern.compile(
          "(?:switch|ca|hca|rt)guid\\s*=\\s*0x(\\p{XDigit}{1,16})(?:\\(\\w+\\))?\\s*(?:#.*)?",
          CASE_INSENSITIVE);
  private static final Pattern IGNORED =
      Pattern.compile(
          "(?:vendid|devid|sysimgguid)\\s*=|chassis \\d|non-chassis nodes|hostname:",
          CASE_INSENSITIVE);
  private static final Pattern GUID_NAME =
      Pattern.compile("[SHR]-\\p{XDigit}{16}", CASE_INSENSITIVE);

  private final Topology.Builder builder = Topology.builder();
  private final PendingCables cables = new PendingCables();
  private final Map<String, Integer> nodes = new HashMap<>();
  private final Map<Long, NumberedLine> guids = new HashMap<>();
  private @Nullable String current;
  private long nextGuid;

  private NodeListingParser() {}

  static Topology read(List<NumberedLine> lines, Consumer<String> warnings)
      throws BadFileException {
    NodeListingParser listing = new NodeListingParser();
    for (NumberedLine line : lines) {
      try {
        listing.take(line, warnings);
      } catch (IllegalArgumentException e) {
        throw line.bad(String.valueOf(e.getMessage()));
      }
    }
    if (listing.current == null) {
      throw lines.getLast().bad("the file ends before its first node");
    }
    return listing.cables.connect(listing.builder, listing::node, warnings);
  }

  private void take(NumberedLine line, Consumer<String> warnings) throws BadFileException {
    Matcher parts = CABLE.matcher(line.text());
    if (parts.lookingAt()) {
      if (current == null) {
        throw line.bad("a cable comes before the first node");
      }
      int number = Integer.parseInt(parts.group(1));
      cables.add(line, current, number, key(parts.group(3)), Integer.parseInt(parts.group(4)));
      String guid = parts.group(2);
      if (guid != null && guid.matches("\\p{XDigit}{1,16}")) {
        builder.portGuid(node(current, line), number, Long.parseUnsignedLong(guid, 16));
      }
    } else if (parts.usePattern(NODE).matches()) {
      addNode(line, parts, warnings);
    } else if (parts.usePattern(GUID).matches()) {
      nextGuid = Long.parseUnsignedLong(parts.group(1), 16);
    } else if (!IGNORED.matcher(line.text()).lookingAt()) {
      throw line.bad(
          "expected a node, as in Switch 36 \"NAME\", or a cable, as in [1] \"PEER\"[2], not "
              + PrintableText.quoted(line.text()));
    }
  }

  private void addNode(NumberedLine line, Matcher parts, Consumer<String> warnings)
      throws BadFileException {
    String name = parts.group(3);
    boolean namedByGuid = GUID_NAME.matcher(name).matches();
    long guid = nextGuid;
    if (guid == 0) {
      guid = namedByGuid ? Long.parseUnsignedLong(name.substring(2), 16) : nodes.size() + 1;
    }
    nextGuid = 0;
    NodeType type =
        switch (parts.group(1).toLowerCase(Locale.ROOT)) {
          case "switch" -> NodeType.SWITCH;
          case "rt" -> NodeType.ROUTER;
          default -> NodeType.CA;
        };
    int ports = Integer.parseInt(parts.group(2));
    String description = namedByGuid && parts.group(4) != null ? parts.group(4) : name;
    current = key(name);
    if (nodes.put(current, builder.addNode(type, guid, ports, description)) != null) {
      throw line.bad("node " + PrintableText.quoted(name) + " is listed twice");
    }
    NumberedLine first = guids.putIfAbsent(guid, line);
    if (first != null) {
      warnings.accept(
          line.remark(
              "duplicate GUID " + PrintableText.guid(guid) + ", first on line " + first.number()));
    }
  }

  private static String key(String name) {
    return GUID_NAME.matcher(name).matches() ? name.toUpperCase(Locale.ROOT) : name;
  }

  private int node(String key, NumberedLine line) throws BadFileException {
    Integer node = nodes.get(key);
    if (node == null) {
      throw line.bad(
          "node "
              + PrintableText.quoted(key)
              + " has no record of its own. Is the file cut short?");
    }
    return node;
  }
}
