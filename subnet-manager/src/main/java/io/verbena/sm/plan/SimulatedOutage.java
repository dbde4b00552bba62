package io.verbena.sm.plan;

import static io.verbena.sm.topology.Topology.NONE;

import io.verbena.sm.routing.DrainSelection;
import io.verbena.sm.topology.NodeFinder;
import io.verbena.sm.topology.Topology;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.stream.IntStream;

/** Nodes and cables that fail, and the largest part of the subnet that still hangs together. */
final class SimulatedOutage {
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
    failures.forEach(failure -> fail(failure, cut, dead));
    remains = failures.isEmpty() ? topology : drainedAsBefore(largestPart(cut.build(), dead));
  }

  /** A drained cable comes back into use if the failure has made it the last way. */
  private Topology drainedAsBefore(Topology part) {
    List<Integer> drained = new ArrayList<>();
    for (int port = 0; port < topology.portLimit(); port++) {
      if (topology.isDrained(port) && survivor[topology.node(port)] != NONE) {
        drained.add(part.port(survivor[topology.node(port)], topology.number(port)));
      }
    }
    return DrainSelection.apply(part, drained, List.of());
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
    int port = new NodeFinder(topology).cabledPort(failure);
    int node = topology.node(port);
    if (topology.number(port) != 0) {
      cut.unlink(node, topology.number(port));
      causes.add(
          "the cable from "
              + topology.portName(port)
              + " to "
              + topology.portName(topology.peer(port)));
    } else {
      IntStream.rangeClosed(1, topology.portCount(node))
          .forEach(number -> cut.unlink(node, number));
      dead.set(node);
      causes.add(topology.name(node));
    }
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
        builder.rate(node, cut.number(port), cut.rate(port));
      }
      if (node != NONE && cut.lid(port) != 0 && (cabled || cut.number(port) == 0)) {
        int lmc = Integer.numberOfTrailingZeros(cut.lidCount(port));
        builder.lid(node, cut.number(port), cut.lid(port), lmc);
      }
    }
    return builder.build();
  }
}
