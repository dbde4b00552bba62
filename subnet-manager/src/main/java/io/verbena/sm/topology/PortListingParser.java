package io.verbena.sm.topology;

import static java.util.Objects.requireNonNull;
import static java.util.regex.Pattern.CASE_INSENSITIVE;

import io.verbena.sm.text.BadFileException;
import io.verbena.sm.text.NumberedLine;
import io.verbena.sm.text.PrintableText;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Parses the output of {@code ibnetdiscover -p}: a line for each port. It gives port GUIDs only, so
 * each port of an adapter becomes a node of its own.
 *
 * <pre>
 * CA 182 1 0x001175000077d284 4x QDR - SW 18 18 0x00066a00ec002dd9 ( 'node179' - 'L112' )
 * SW  18 1 0x00066a00ec002dd9 4x SDR                                 'L112'
 * </pre>
 */
final class PortListingParser {
  private static final String END = "(SW|CA|RT)\\s+\\d+\\s+(\\d{1,4})\\s+0x(\\p{XDigit}{1,16})\\s";
  private static final Pattern START = Pattern.compile(END, CASE_INSENSITIVE);
  private static final Pattern CABLED =
      Pattern.compile(
          END + "[^'-]*-\\s+" + END + "\\s*\\(\\s*'(.*?)'\\s+-\\s+'(.*)'\\s*\\)\\s*(?:#.*)?",
          CASE_INSENSITIVE);
  private static final Pattern UNCABLED =
      Pattern.compile(END + "[^'-]*'(.*)'\\s*(?:#.*)?", CASE_INSENSITIVE);

  private final Map<String, ListedNode> nodes = new LinkedHashMap<>();
  private final Map<String, Integer> highestPorts = new HashMap<>();
  private final PendingCables cables = new PendingCables();

  private record ListedNode(NodeType type, long guid, String description) {}

  private PortListingParser() {}

  static boolean recognises(NumberedLine line) {
    return START.matcher(line.text()).lookingAt();
  }

  static Topology read(List<NumberedLine> lines, Consumer<String> warnings)
      throws BadFileException {
    PortListingParser listing = new PortListingParser();
    for (NumberedLine line : lines) {
      listing.take(line);
    }
    Topology.Builder builder = Topology.builder();
    Map<String, Integer> indices = new HashMap<>();
    listing.nodes.forEach(
        (key, node) -> {
          int ports = requireNonNull(listing.highestPorts.get(key));
          int index = builder.addNode(node.type, node.guid, ports, node.description);
          indices.put(key, index);
          if (node.type != NodeType.SWITCH && ports > 0) {
            builder.portGuid(index, ports, node.guid);
          }
        });
    return listing.cables.connect(builder, (key, _) -> requireNonNull(indices.get(key)), warnings);
  }

  private void take(NumberedLine line) throws BadFileException {
    Matcher parts = CABLED.matcher(line.text());
    if (parts.matches()) {
      cables.add(
          line,
          noteEnd(line, parts, 1, parts.group(7)),
          Integer.parseInt(parts.group(2)),
          noteEnd(line, parts, 4, parts.group(8)),
          Integer.parseInt(parts.group(5)));
    } else if (parts.usePattern(UNCABLED).matches()) {
      noteEnd(line, parts, 1, parts.group(4));
    } else {
      throw line.bad(
          "expected a whole line of `ibnetdiscover -p`, not " + PrintableText.quoted(line.text()));
    }
  }

  /** Notes the end whose three groups begin at {@code group}, and returns its node's key. */
  private String noteEnd(NumberedLine line, Matcher parts, int group, String description)
      throws BadFileException {
    NodeType type =
        switch (parts.group(group).toUpperCase(Locale.ROOT)) {
          case "SW" -> NodeType.SWITCH;
          case "RT" -> NodeType.ROUTER;
          default -> NodeType.CA;
        };
    int number = Integer.parseInt(parts.group(group + 1));
    if (number > Topology.MAX_PORTS) {
      throw line.bad("a node has at most " + Topology.MAX_PORTS + " ports, not " + number);
    }
    long guid = Long.parseUnsignedLong(parts.group(group + 2), 16);
    String key = type + PrintableText.guid(guid);
    nodes.putIfAbsent(key, new ListedNode(type, guid, description));
    highestPorts.merge(key, number, Math::max);
    return key;
  }
}
