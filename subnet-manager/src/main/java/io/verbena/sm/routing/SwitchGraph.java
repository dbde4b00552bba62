package io.verbena.sm.routing;

import static io.verbena.sm.topology.Topology.NONE;

import io.verbena.sm.topology.Topology;
import java.util.Arrays;
import java.util.Comparator;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;

/**
 * The switches of a topology and the cables between them, which is all that routing walks.
 *
 * <p>Switches are indexed in the order of their GUIDs, so routes do not depend on the order of
 * discovery. A <em>link</em> is one direction of a cable, named by the port that it leaves. A LID's
 * <em>home</em> is the switch that delivers it. Its <em>column</em> is its entry in each switch's
 * forwarding table.
 */
final class SwitchGraph {
  final Topology topology;
  final int size;

  /** By switch: its node, its port 0, its highest port number and the links that leave it. */
  final int[] node;

  final int[] base;
  final int[] portCount;
  final int[][] links;

  /** By node: its switch, or NONE. */
  final int[] switchOf;

  /** By port: the switch that it leads to, or NONE; and the link in the other direction. */
  final int[] to;

  final int[] back;

  /** By link: how many times slower it is than the fastest, and so what a route on it weighs. */
  final double[] weight;

  /** By switch: how many host ports with a LID are cabled to it. */
  final int[] hosts;

  /** By switch: the ports whose home it is, its own port 0 included. */
  final int[][] endPorts;

  final int hostCount;
  final int linkCount;

  /** The most LIDs that any port has. */
  final int offsets;

  SwitchGraph(Topology topology) {
    this.topology = topology;
    node = switchesByGuid(topology);
    size = node.length;
    switchOf = filled(topology.nodeCount(), NONE);
    base = new int[size];
    portCount = new int[size];
    for (int s = 0; s < size; s++) {
      switchOf[node[s]] = s;
      base[s] = topology.port(node[s], 0);
      portCount[s] = topology.portCount(node[s]);
    }
    to = filled(topology.portLimit(), NONE);
    back = new int[topology.portLimit()];
    links = new int[size][];
    hosts = new int[size];
    endPorts = new int[size][];
    for (int s = 0; s < size; s++) {
      readPorts(s);
    }
    weight = weights();
    hostCount = IntStream.of(hosts).sum();
    linkCount = Arrays.stream(links).mapToInt(leaving -> leaving.length).sum();
    int most = 1;
    for (int port = 0; port < topology.portLimit(); port++) {
      most = Math.max(most, topology.lidCount(port));
    }
    offsets = most;
  }

  private static int[] switchesByGuid(Topology topology) {
    return IntStream.range(0, topology.nodeCount())
        .filter(topology::isSwitch)
        .boxed()
        .sorted(Comparator.comparing(topology::guid, Long::compareUnsigned))
        .mapToInt(node -> node)
        .toArray();
  }

  private void readPorts(int s) {
    int[] leaving = new int[portCount[s]];
    int[] ends = new int[portCount[s] + 1];
    int leavingCount = 0;
    int endCount = 0;
    for (int port = base[s] + 1; port <= base[s] + portCount[s]; port++) {
      int peer = topology.peer(port);
      int other = peer == NONE ? s : switchOf[topology.node(peer)];
      if (other == NONE && topology.lid(peer) != 0) {
        ends[endCount++] = peer;
        hosts[s] += isHost(peer) ? 1 : 0;
      } else if (other != NONE && other != s && !topology.isDrained(port)) {
        to[port] = other;
        back[port] = peer;
        leaving[leavingCount++] = port;
      }
    }
    if (topology.lid(base[s]) != 0) {
      ends[endCount++] = base[s];
    }
    links[s] = Arrays.copyOf(leaving, leavingCount);
    endPorts[s] = Arrays.copyOf(ends, endCount);
  }

  private double[] weights() {
    IntUnaryOperator megabits = link -> to[link] == NONE ? 0 : topology.rate(link).megabits();
    double fastest = IntStream.range(0, to.length).map(megabits).max().orElse(0);
    return IntStream.range(0, to.length)
        .map(megabits)
        .mapToDouble(rate -> rate == 0 ? 1 : fastest / rate)
        .toArray();
  }

  /** What a link would bear with some more routes, less those. On the fastest, that is its load. */
  long burden(int link, int load, int added) {
    return (long) (((double) load + added) * weight[link]) - added;
  }

  static int[] filled(int length, int value) {
    int[] array = new int[length];
    Arrays.fill(array, value);
    return array;
  }

  /** The switches in an order. Ties keep the order of their GUIDs. */
  int[] sorted(Comparator<Integer> order) {
    return IntStream.range(0, size).boxed().sorted(order).mapToInt(s -> s).toArray();
  }

  long guid(int s) {
    return topology.guid(node[s]);
  }

  int from(int link) {
    return switchOf[topology.node(link)];
  }

  boolean isHost(int endPort) {
    return topology.isHost(topology.node(endPort));
  }

  /** The switch that delivers a LID, or NONE. */
  int home(int lid) {
    int port = topology.portWithLid(lid);
    int exit = port == NONE ? NONE : exit(port);
    return exit == NONE ? NONE : from(exit);
  }

  /** The port by which packets for an end port leave their last switch. */
  int exit(int endPort) {
    return topology.isSwitch(topology.node(endPort)) ? endPort : topology.peer(endPort);
  }

  /** The link that a switch's entry in a column names, or NONE. */
  int link(int s, byte[] column) {
    int number = column[s] & 0xff;
    return number <= portCount[s] && to[base[s] + number] != NONE ? base[s] + number : NONE;
  }

  /** By switch: the fewest links from any of the sources, or NONE. */
  int[] distances(int... sources) {
    int[] distance = filled(size, NONE);
    int[] queue = Arrays.copyOf(sources, size);
    int end = sources.length;
    for (int source : sources) {
      distance[source] = 0;
    }
    for (int next = 0; next < end; next++) {
      for (int link : links[queue[next]]) {
        if (distance[to[link]] == NONE) {
          distance[to[link]] = distance[queue[next]] + 1;
          queue[end++] = to[link];
        }
      }
    }
    return distance;
  }
}
