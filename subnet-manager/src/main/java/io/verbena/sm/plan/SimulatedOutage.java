package io.verbena.sm.plan;

import static io.verbena.sm.topology.Topology.NONE;

import io.verbena.sm.text.PrintableText;
import io.verbena.sm.topology.Topology;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.Locale;
import java.util.function.IntPredicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/** Nodes and cables that fail, and the largest part of the subnet that still hangs together. */
final class SimulatedOutage {
  private static final Pattern WITH_PORT =
      Pattern.compile("(.+?)\\s*(?::(\\d{1,4})|\\[(\\d{1,4})])");
  private static final Pattern GUID = Pattern.compile("(?:0x|[shr]-)?(\\p{XDigit}{1,16})");
  private static final int EXAMPLES = 3;

  private final Topology topology;
  private final List<String> causes = new ArrayList<>();
  private final Topology remains;

  /** By node of the whole topology: its index in what remains, or NONE. */
  private final int[] survivor;

  SimulatedOutage(Topology topology, List<String> failures) {
    this.topology = topology;
    survivor = IntStream.range(0, topology.nodeCount()).toArray();
    Topology.Builder cut = topology.toBuilder();
    BitSet dead = new BitSet();
    failures.forEach(failure -> fail(failure.strip(), cut, dead));
    remains = failures.isEmpty() ? topology : largestPart(cut.build(), dead);
  }

  boolean isEmpty() {
    return causes.isEmpty();
  }

  List<String> causes() {
    return causes;
  }

  Topology remains() {
    return remains;
  }

  /** A port of the whole topology as an index in what remains, or NONE if its node is lost. */
  int survivingPort(int port) {
    int node = survivor[topology.node(port)];
    return node == NONE ? NONE : remains.port(node, topology.number(port));
  }

  /** The names of the hosts that can no longer be reached. */
  List<String> lostHosts() {
    return IntStream.range(0, survivor.length)
        .filter(node -> survivor[node] == NONE && topology.isHost(node))
        .mapToObj(topology::name)
        .toList();
  }

  private void fail(String failure, Topology.Builder cut, BitSet dead) {
    Matcher parts = WITH_PORT.matcher(failure);
    if (parts.matches() && exactly(failure).length == 0) {
      int node = find(parts.group(1));
      int number = Integer.parseInt(parts.group(parts.group(2) == null ? 3 : 2));
      if (number > topology.portCount(node) || topology.peer(topology.port(node, number)) == NONE) {
        throw new IllegalArgumentException(topology.name(node) + " has no cable in port " + number);
      }
      int port = topology.port(node, number);
      cut.unlink(node, number);
      causes.add(
          "the cable from "
              + topology.portName(port)
              + " to "
              + topology.portName(topology.peer(port)));
    } else {
      int node = find(failure);
      IntStream.rangeClosed(1, topology.portCount(node)).forEach(port -> cut.unlink(node, port));
      dead.set(node);
      causes.add(topology.name(node));
    }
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
    Matcher guid = GUID.matcher(name.toLowerCase(Locale.ROOT));
    if (described.length > 0 || !guid.matches() || (name.length() < 16 && !name.startsWith("0"))) {
      return described;
    }
    long wanted = Long.parseUnsignedLong(guid.group(1), 16);
    return nodes(node -> topology.guid(node) == wanted);
  }

  private int[] nodes(IntPredicate test) {
    return IntStream.range(0, topology.nodeCount()).filter(test).toArray();
  }

  private Topology largestPart(Topology cut, BitSet dead) {
    BitSet largest = new BitSet();
    BitSet seen = (BitSet) dead.clone();
    for (int node = 0; node < cut.nodeCount(); node++) {
      if (cut.isSwitch(node) && !seen.get(node)) {
        BitSet part = partAround(cut, node);
        seen.or(part);
        largest = part.cardinality() > largest.cardinality() ? part : largest;
      }
    }
    return copy(cut, largest);
  }

  private static BitSet partAround(Topology cut, int start) {
    BitSet part = new BitSet();
    int[] hops = cut.hopsFrom(start);
    IntStream.range(0, hops.length).filter(node -> hops[node] != NONE).forEach(part::set);
    return part;
  }

  private Topology copy(Topology cut, BitSet part) {
    Topology.Builder builder = Topology.builder();
    Arrays.fill(survivor, NONE);
    for (int node : part.stream().toArray()) {
      survivor[node] =
          builder.addNode(
              cut.type(node), cut.guid(node), cut.portCount(node), cut.description(node));
    }
    for (int port = 0; port < cut.portLimit(); port++) {
      int node = survivor[cut.node(port)];
      int peer = cut.peer(port);
      boolean cabled = peer != NONE && survivor[cut.node(peer)] != NONE;
      if (node != NONE && cabled) {
        builder.link(node, cut.number(port), survivor[cut.node(peer)], cut.number(peer));
      }
      if (node != NONE && cut.lid(port) != 0 && (cabled || cut.number(port) == 0)) {
        int lmc = Integer.numberOfTrailingZeros(cut.lidCount(port));
        builder.lid(node, cut.number(port), cut.lid(port), lmc);
      }
    }
    return builder.build();
  }
}
