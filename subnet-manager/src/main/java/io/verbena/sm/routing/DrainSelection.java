package io.verbena.sm.routing;

import io.verbena.sm.subnet.LinkRate;
import io.verbena.sm.topology.Topology;
import java.util.BitSet;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;

/** Chooses the cables between switches that routes keep off. It never splits the subnet. */
public final class DrainSelection {
  /** A cable is drained if both its switches have another that is so many times as fast. */
  private static final int MUCH_FASTER = 4;

  private final Topology topology;

  /** The lower port of each chosen cable. */
  private final Set<Integer> chosen = new LinkedHashSet<>();

  /** By node: its cables to other switches, how many are chosen, and the fastest one's megabits. */
  private final int[] cables;

  private final int[] drained;
  private final int[] fastest;

  /** By node: another switch that it is joined to, or itself. Together they are disjoint sets. */
  private final int[] joined;

  private DrainSelection(Topology topology) {
    this.topology = topology;
    cables = new int[topology.nodeCount()];
    drained = new int[topology.nodeCount()];
    fastest = new int[topology.nodeCount()];
    joined = IntStream.range(0, topology.nodeCount()).toArray();
    for (int port = 0; port < topology.portLimit(); port++) {
      if (topology.joinsSwitches(port)) {
        int node = topology.node(port);
        cables[node]++;
        fastest[node] = Math.max(fastest[node], topology.rate(port).megabits());
      }
    }
  }

  /**
   * The topology with these cables drained, and those that are much slower than their neighbours.
   * Where one is needed, the last that was named stays in use.
   *
   * @param byHand ports whose cables the operator has named
   * @param faulty ports whose cables have faults. These take at most half of a switch's cables,
   *     since a fault that is everywhere is better borne than a subnet with no bandwidth.
   */
  public static Topology apply(Topology topology, List<Integer> byHand, List<Integer> faulty) {
    DrainSelection selection = new DrainSelection(topology);
    byHand.stream().filter(topology::joinsSwitches).forEach(selection::choose);
    IntStream.concat(
            faulty.stream().mapToInt(port -> port),
            IntStream.range(0, topology.portLimit()).filter(selection::isMuchSlower))
        .filter(topology::joinsSwitches)
        .forEachOrdered(selection::chooseIfSpare);
    BitSet ports = selection.withoutLastWays();
    boolean same =
        ports.isEmpty() && IntStream.range(0, topology.portLimit()).noneMatch(topology::isDrained);
    return same ? topology : topology.toBuilder().drain(ports).build();
  }

  /** The rate that both switches of a cable reach on some cable to a switch. */
  public static LinkRate fastestBeside(Topology topology, int port) {
    Comparator<LinkRate> byMegabits = Comparator.comparingInt(LinkRate::megabits);
    return IntStream.of(port, topology.peer(port))
        .map(topology::node)
        .mapToObj(
            node ->
                IntStream.rangeClosed(1, topology.portCount(node))
                    .map(number -> topology.port(node, number))
                    .filter(topology::joinsSwitches)
                    .mapToObj(topology::rate)
                    .max(byMegabits)
                    .orElseThrow())
        .min(byMegabits)
        .orElseThrow();
  }

  private int far(int port) {
    return topology.node(topology.peer(port));
  }

  private boolean isMuchSlower(int port) {
    int megabits = topology.rate(port).megabits();
    return megabits > 0
        && MUCH_FASTER * megabits <= fastest[topology.node(port)]
        && topology.joinsSwitches(port)
        && MUCH_FASTER * megabits <= fastest[far(port)];
  }

  private void chooseIfSpare(int port) {
    if (IntStream.of(topology.node(port), far(port))
        .allMatch(node -> 2 * (drained[node] + 1) <= cables[node])) {
      choose(port);
    }
  }

  private void choose(int port) {
    if (chosen.add(Math.min(port, topology.peer(port)))) {
      drained[topology.node(port)]++;
      drained[far(port)]++;
    }
  }

  private BitSet withoutLastWays() {
    BitSet ports = new BitSet();
    chosen.forEach(ports::set);
    for (int port = 0; !chosen.isEmpty() && port < topology.portLimit(); port++) {
      if (topology.joinsSwitches(port) && port < topology.peer(port) && !ports.get(port)) {
        var _ = join(port);
      }
    }
    for (int port : List.copyOf(chosen).reversed()) {
      ports.set(port, !join(port));
    }
    return ports;
  }

  /** Returns whether the cable's switches were apart. */
  private boolean join(int port) {
    int one = root(topology.node(port));
    int other = root(far(port));
    joined[one] = other;
    return one != other;
  }

  private int root(int start) {
    int node = start;
    while (joined[node] != node) {
      joined[node] = joined[joined[node]];
      node = joined[node];
    }
    return node;
  }
}
