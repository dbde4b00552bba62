package io.verbena.sm.topology;

import io.verbena.sm.text.PrintableText;
import java.util.Locale;
import java.util.OptionalLong;
import java.util.function.IntPredicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/** Finds what an operator means by {@code NODE} or {@code NODE:PORT}. */
public record NodeFinder(Topology topology) {
  private static final Pattern WITH_PORT =
      Pattern.compile("(.+?)\\s*(?::(\\d{1,4})|\\[(\\d{1,4})])");
  private static final Pattern GUID = Pattern.compile("(?:0x|[shr]-)?(\\p{XDigit}{1,16})");
  private static final int EXAMPLES = 3;

  /**
   * The port that is named, or port 0 of a node that is named alone.
   *
   * @throws IllegalArgumentException if there is none, or several
   */
  public int port(String text) {
    String name = text.strip();
    Matcher parts = WITH_PORT.matcher(name);
    if (!parts.matches() || exactly(name).length > 0) {
      return topology.port(find(name), 0);
    }
    int node = find(parts.group(1));
    int number = number(parts);
    if (number == 0 || number > topology.portCount(node)) {
      throw noCable(node, number);
    }
    return topology.port(node, number);
  }

  /** As {@link #port}, but a port that is named must have a cable. */
  public int cabledPort(String text) {
    int port = port(text);
    if (topology.number(port) != 0 && topology.peer(port) == Topology.NONE) {
      throw noCable(topology.node(port), topology.number(port));
    }
    return port;
  }

  /** Whether the text is this GUID, alone or with this port. The node need not be in a topology. */
  public static boolean namesByGuid(String text, long guid, int port) {
    Matcher parts = WITH_PORT.matcher(text.strip());
    return parts.matches()
        ? number(parts) == port && guid(parts.group(1)).equals(OptionalLong.of(guid))
        : guid(text.strip()).equals(OptionalLong.of(guid));
  }

  private static int number(Matcher withPort) {
    return Integer.parseInt(withPort.group(withPort.group(2) == null ? 3 : 2));
  }

  private static OptionalLong guid(String name) {
    Matcher guid = GUID.matcher(name.toLowerCase(Locale.ROOT));
    return guid.matches() && (name.length() >= 16 || name.startsWith("0"))
        ? OptionalLong.of(Long.parseUnsignedLong(guid.group(1), 16))
        : OptionalLong.empty();
  }

  private IllegalArgumentException noCable(int node, int number) {
    return new IllegalArgumentException(topology.name(node) + " has no cable in port " + number);
  }

  /** The node with this GUID or description, or else the only one whose description holds it. */
  private int find(String text) {
    String name = text.replaceAll("^\"(.*)\"$", "$1");
    String part = name.toLowerCase(Locale.ROOT);
    int[] found = exactly(name);
    if (found.length == 0) {
      found = nodes(node -> topology.description(node).toLowerCase(Locale.ROOT).contains(part));
    }
    if (found.length == 0 || name.isEmpty()) {
      throw new IllegalArgumentException(
          "No node has the GUID or description " + PrintableText.quoted(name));
    }
    if (found.length > 1) {
      throw new IllegalArgumentException(
          "%s fits %d nodes, among them %s. Give a GUID."
              .formatted(
                  PrintableText.quoted(name),
                  found.length,
                  String.join(
                      ", ",
                      IntStream.of(found).limit(EXAMPLES).mapToObj(topology::name).toList())));
    }
    return found[0];
  }

  private int[] exactly(String name) {
    int[] described = nodes(node -> topology.description(node).equals(name));
    OptionalLong guid = guid(name);
    if (described.length > 0 || guid.isEmpty()) {
      return described;
    }
    return nodes(node -> topology.guid(node) == guid.getAsLong());
  }

  private int[] nodes(IntPredicate test) {
    return IntStream.range(0, topology.nodeCount()).filter(test).toArray();
  }
}
