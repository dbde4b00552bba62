package io.verbena.sm.topology;

import io.verbena.sm.subnet.LinkRate;
import io.verbena.sm.text.BadFileException;
import io.verbena.sm.text.NumberedLine;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.regex.Pattern;

/** The cables that a file names, kept until all its nodes are known. */
final class PendingCables {
  /** Finds a node by the name that the file uses for it. */
  interface NodeLookup {
    int node(String name, NumberedLine line) throws BadFileException;
  }

  private record Cable(
      NumberedLine line, String node, int number, String peer, int peerNumber, LinkRate rate) {}

  private static final Pattern DESCRIPTIONS = Pattern.compile("\".*\"|'.*'");

  private final List<Cable> cables = new ArrayList<>();

  void add(NumberedLine line, String node, int number, String peer, int peerNumber) {
    // A description may hold anything, so the rate is looked for outside the quotes.
    LinkRate rate = LinkRate.find(DESCRIPTIONS.matcher(line.text()).replaceFirst(" "));
    cables.add(new Cable(line, node, number, peer, peerNumber, rate));
  }

  Topology connect(Topology.Builder builder, NodeLookup names, Consumer<String> warnings)
      throws BadFileException {
    for (Cable cable : cables) {
      int node = names.node(cable.node(), cable.line());
      int peer = names.node(cable.peer(), cable.line());
      try {
        builder.link(node, cable.number(), peer, cable.peerNumber());
        if (!cable.rate().equals(LinkRate.UNKNOWN)) {
          builder.rate(node, cable.number(), cable.rate());
        }
      } catch (IllegalArgumentException e) {
        throw cable.line().bad(String.valueOf(e.getMessage()));
      }
    }
    Topology topology = builder.build();
    // A whole listing names each cable from both ends.
    boolean[] listed = new boolean[topology.portLimit()];
    for (Cable cable : cables) {
      listed[topology.port(names.node(cable.node(), cable.line()), cable.number())] = true;
    }
    boolean toldOfHalf = false;
    for (Cable cable : cables) {
      int port = topology.port(names.node(cable.node(), cable.line()), cable.number());
      int peer = topology.peer(port);
      if (cable.node().equals(cable.peer()) && port <= peer) {
        warnings.accept(
            cable.line().remark(topology.portName(port) + " is cabled to its own node"));
      } else if (!listed[peer] && !toldOfHalf) {
        toldOfHalf = true;
        warnings.accept(
            cable.line().remark("this cable's other end is not listed. Is the file cut short?"));
      }
    }
    return topology;
  }
}
