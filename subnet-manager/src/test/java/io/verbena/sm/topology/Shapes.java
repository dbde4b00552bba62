package io.verbena.sm.topology;

import static io.verbena.sm.topology.Topology.NONE;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;

/** Topologies for tests, in which every end port has its LIDs. */
public final class Shapes {
  private final Topology.Builder builder = Topology.builder();
  private final List<Integer> used = new ArrayList<>();
  private final Random guids;
  private final int lmc;
  private int nextLid;

  /** GUIDs are random, so that nothing can lean on their order. */
  public Shapes(long seed, int lmc) {
    guids = new Random(seed);
    this.lmc = lmc;
    nextLid = 1 << lmc;
  }

  public Shapes() {
    this(0, 0);
  }

  public int addSwitch(String name, int ports) {
    return add(NodeType.SWITCH, name, ports);
  }

  public void addHosts(int leaf, int count) {
    for (int i = 0; i < count; i++) {
      link(add(NodeType.CA, "H" + used.size(), 1), leaf);
    }
  }

  public void addAggregationNode(int inside) {
    link(add(NodeType.CA, "Mellanox Technologies Aggregation Node", 1), inside);
  }

  private int add(NodeType type, String name, int ports) {
    int node = builder.addNode(type, guids.nextLong(), ports, name);
    boolean isSwitch = type == NodeType.SWITCH;
    builder.lid(node, isSwitch ? 0 : 1, nextLid, isSwitch ? 0 : lmc);
    nextLid += 1 << lmc;
    used.add(0);
    return node;
  }

  public void link(int a, int b) {
    builder.link(a, take(a), b, take(b));
  }

  private int take(int node) {
    used.set(node, used.get(node) + 1);
    return used.get(node);
  }

  public Topology build() {
    return builder.build();
  }

  /** Spines S0... and leaves L0..., each with room for a few more cables. */
  public Shapes twoLevels(int spines, int leaves, int hosts, int parallel) {
    int[] tops = row("S", spines, leaves * parallel + 4);
    for (int leaf : row("L", leaves, hosts + spines * parallel + 4)) {
      addHosts(leaf, hosts);
      for (int i = 0; i < spines * parallel; i++) {
        link(leaf, tops[i / parallel]);
      }
    }
    return this;
  }

  /** The full fat tree of a radix: cores C0..., and in each pod A0_0... over L0_0.... */
  public Shapes threeLevels(int radix) {
    int half = radix / 2;
    int[] cores = row("C", half * half, radix + 2);
    for (int pod = 0; pod < radix; pod++) {
      int[] middle = row("A" + pod + "_", half, radix + 2);
      for (int leaf : row("L" + pod + "_", half, radix + 2)) {
        addHosts(leaf, half);
        IntStream.of(middle).forEach(parent -> link(leaf, parent));
      }
      for (int core = 0; core < cores.length; core++) {
        link(middle[core / half], cores[core]);
      }
    }
    return this;
  }

  public Shapes torus(int width, int height, int hosts) {
    int[] grid = row("T", width * height, hosts + 4);
    for (int i = 0; i < grid.length; i++) {
      addHosts(grid[i], hosts);
      link(grid[i], grid[i - i % width + (i + 1) % width]);
      if (height > 1) {
        link(grid[i], grid[(i + width) % grid.length]);
      }
    }
    return this;
  }

  /** A connected graph with parallel cables, loop-backs and switches that have no hosts. */
  public Shapes irregular(int switches, Random random) {
    int[] all = row("R", switches, 100);
    for (int i = 0; i < switches; i++) {
      addHosts(all[i], random.nextInt(4));
      if (i > 0) {
        link(all[i], all[random.nextInt(i)]);
      }
    }
    for (int extra = random.nextInt(2 * switches); extra > 0; extra--) {
      link(all[random.nextInt(switches)], all[random.nextInt(switches)]);
    }
    return this;
  }

  private int[] row(String prefix, int count, int ports) {
    return IntStream.range(0, count).map(i -> addSwitch(prefix + i, ports)).toArray();
  }

  public static int node(Topology topology, String description) {
    return IntStream.range(0, topology.nodeCount())
        .filter(node -> topology.description(node).equals(description))
        .findFirst()
        .orElseThrow();
  }

  /** One port of each cable between switches. */
  public static int[] cables(Topology topology) {
    return IntStream.range(0, topology.portLimit())
        .filter(port -> topology.peer(port) > port && topology.isSwitch(topology.node(port)))
        .filter(port -> topology.isSwitch(topology.node(topology.peer(port))))
        .toArray();
  }

  public static Topology without(Topology topology, int... ports) {
    Topology.Builder builder = topology.toBuilder();
    for (int port : ports) {
      builder.unlink(topology.node(port), topology.number(port));
    }
    return builder.build();
  }

  /** What a sweep from one switch would find, with the nodes in a random order. */
  public static Topology seenFrom(Topology topology, int start, Random random) {
    List<Integer> found = new ArrayList<>(List.of(start));
    for (int i = 0; i < found.size(); i++) {
      for (int number = 1; number <= topology.portCount(found.get(i)); number++) {
        int peer = topology.peer(topology.port(found.get(i), number));
        if (peer != NONE && !found.contains(topology.node(peer))) {
          found.add(topology.node(peer));
        }
      }
    }
    Collections.shuffle(found, random);
    Topology.Builder builder = Topology.builder();
    for (int node : found) {
      builder.addNode(
          topology.type(node),
          topology.guid(node),
          topology.portCount(node),
          topology.description(node));
    }
    for (int node = 0; node < found.size(); node++) {
      for (int number = 0; number <= topology.portCount(found.get(node)); number++) {
        int port = topology.port(found.get(node), number);
        int peer = topology.peer(port);
        if (peer != NONE) {
          builder.link(node, number, found.indexOf(topology.node(peer)), topology.number(peer));
        }
        if (topology.lid(port) != 0) {
          int lmc = Integer.numberOfTrailingZeros(topology.lidCount(port));
          builder.lid(node, number, topology.lid(port), lmc);
        }
      }
    }
    return builder.build();
  }
}
