package io.verbena.sm.routing;

import static io.verbena.sm.topology.Topology.NONE;
import static org.assertj.core.api.Assertions.assertThat;

import io.verbena.sm.topology.Topology;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.stream.IntStream;

/** A naive judge that shares nothing with the router: it sends packets, one at a time. */
final class Tracer {
  private final CheckedRouting routing;
  private final Topology topology;
  private final Map<Integer, Set<Integer>> waitsFor = new HashMap<>();
  private final long[] load;
  private final List<Long> hops = new ArrayList<>();

  /** Sends from every switch to every LID, and fails unless each packet arrives. */
  Tracer(CheckedRouting routing) {
    this.routing = routing;
    topology = routing.topology();
    load = new long[topology.portLimit()];
    for (int node : switches(topology)) {
      for (int lid : lids(topology)) {
        List<Integer> path = path(routing, node, lid);
        for (int i = 1; i < path.size(); i++) {
          depend(path.get(i - 1), path.get(i));
        }
        count(node, lid, path);
      }
    }
  }

  static int[] switches(Topology topology) {
    return IntStream.range(0, topology.nodeCount()).filter(topology::isSwitch).toArray();
  }

  static int[] lids(Topology topology) {
    return IntStream.rangeClosed(1, topology.topLid())
        .filter(lid -> topology.portWithLid(lid) != NONE)
        .toArray();
  }

  /** The ports by which a packet leaves for other switches. */
  static List<Integer> path(CheckedRouting routing, int from, int lid) {
    Topology topology = routing.topology();
    List<Integer> path = new ArrayList<>();
    for (int node = from; ; ) {
      int number = routing.outPort(node, lid);
      if (number > topology.portCount(node) || path.size() > topology.nodeCount()) {
        throw new AssertionError("LID " + lid + " is lost at " + topology.name(node));
      }
      int port = topology.port(node, number);
      int next = number == 0 ? port : topology.peer(port);
      if (next == topology.portWithLid(lid)) {
        return path;
      }
      if (number == 0 || next == NONE || !topology.isSwitch(topology.node(next))) {
        throw new AssertionError("LID " + lid + " goes astray at " + topology.portName(port));
      }
      path.add(port);
      node = topology.node(next);
    }
  }

  private void count(int node, int lid, List<Integer> path) {
    int target = topology.portWithLid(lid);
    for (int number = 1; number <= topology.portCount(node); number++) {
      int source = topology.peer(topology.port(node, number));
      if (source != NONE && source != target && isHost(source) && isHost(target)) {
        path.forEach(port -> load[port]++);
        while (hops.size() <= path.size() + 2) {
          hops.add(0L);
        }
        hops.set(path.size() + 2, hops.get(path.size() + 2) + 1);
      }
    }
  }

  private boolean isHost(int port) {
    return topology.isHost(topology.node(port)) && topology.lid(port) != 0;
  }

  private void depend(int held, int wanted) {
    waitsFor.computeIfAbsent(held, _ -> new HashSet<>()).add(wanted);
  }

  /** Floods a group, and fails unless each member gets one copy and no branch is wasted. */
  Tracer withGroup(int mlid, int... memberLids) {
    MulticastTree tree = routing.multicastTree(mlid, memberLids);
    List<Integer> members =
        IntStream.of(memberLids).map(topology::portWithLid).distinct().boxed().toList();
    List<Integer> reached = new ArrayList<>();
    flood(tree, tree.switches()[0], NONE, reached);
    assertThat(reached).containsExactlyInAnyOrderElementsOf(members);
    for (int node : tree.switches()) {
      BitSet ports = tree.ports(node);
      assertThat(ports.cardinality()).isGreaterThanOrEqualTo(Math.min(2, members.size()));
      for (int in : ports.stream().filter(number -> number > 0).toArray()) {
        ports.stream()
            .filter(out -> out != in && out > 0)
            .forEach(
                out -> depend(topology.peer(topology.port(node, in)), topology.port(node, out)));
      }
    }
    return this;
  }

  private void flood(MulticastTree tree, int node, int in, List<Integer> reached) {
    assertThat(in == NONE || tree.ports(node).get(in)).as("both ends forward").isTrue();
    for (int out : tree.ports(node).stream().filter(number -> number != in).toArray()) {
      int port = topology.port(node, out);
      int next = out == 0 ? port : topology.peer(port);
      if (out > 0 && topology.isSwitch(topology.node(next))) {
        flood(tree, topology.node(next), topology.number(next), reached);
      } else {
        reached.add(next);
      }
    }
  }

  /** Takes away ports that wait for nothing, until none or a deadlock is left. */
  boolean canDeadlock() {
    Map<Integer, Set<Integer>> left = new HashMap<>(waitsFor);
    for (boolean freed = true; freed; ) {
      freed = left.values().removeIf(wanted -> wanted.stream().noneMatch(left::containsKey));
    }
    return !left.isEmpty();
  }

  boolean waits(int held, int wanted) {
    return waitsFor.getOrDefault(held, Set.of()).contains(wanted);
  }

  /** Every path, no deadlock even with multicast, and the figures that the verdict gives. */
  static void assertSound(CheckedRouting routing, Random random) {
    Tracer tracer = new Tracer(routing);
    Topology topology = routing.topology();
    int[] lids = lids(topology);
    tracer.withGroup(0xc000, lids);
    for (int group = 1; group <= 8; group++) {
      tracer.withGroup(
          0xc000 + group, random.ints(group, 0, lids.length).map(i -> lids[i]).toArray());
    }
    assertThat(tracer.canDeadlock()).as("can deadlock").isFalse();
    RoutingCheckResult verdict = routing.verdict();
    assertThat(verdict.creditLoop()).isEmpty();
    assertThat(verdict.unreachable()).isZero();
    assertThat(verdict.hops()).isEqualTo(tracer.hops);
    assertThat(IntStream.range(0, topology.portLimit()).mapToLong(verdict::load).toArray())
        .isEqualTo(tracer.load);
  }

  static void assertSound(CheckedRouting routing) {
    assertSound(routing, new Random(0));
  }

  /** How many blocks must be sent to switches that hold {@code installed}. */
  static int blocksToSend(CheckedRouting routing, CheckedRouting installed) {
    CheckedRouting.Changes changes = routing.changesSince(installed);
    return IntStream.of(routing.graph().node).map(node -> changes.blocks(node).cardinality()).sum();
  }
}
