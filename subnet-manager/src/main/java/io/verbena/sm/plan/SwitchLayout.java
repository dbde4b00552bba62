package io.verbena.sm.plan;

import io.verbena.sm.routing.CheckedRouting;
import io.verbena.sm.topology.Topology;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.stream.IntStream;

/** Where each switch is drawn, in a unit square: in rows for a tree, and otherwise by distance. */
final class SwitchLayout {
  private static final int MAX_ROUNDS = 200;
  private static final long MAX_WORK = 100_000_000;

  /** By node. */
  final double[] x;

  final double[] y;

  /** How many rows a tree has, or 0; and how many switches stand side by side at most. */
  final int rows;

  final int across;

  private final Topology topology;
  private final int[] switches;
  private final List<List<Integer>> neighbours = new ArrayList<>();

  SwitchLayout(CheckedRouting routing, TopologySummary summary) {
    topology = routing.topology();
    switches = summary.switches;
    x = new double[topology.nodeCount()];
    y = new double[topology.nodeCount()];
    for (int node = 0; node < topology.nodeCount(); node++) {
      neighbours.add(new ArrayList<>());
    }
    for (int port : summary.links) {
      neighbours.get(topology.node(port)).add(topology.node(topology.peer(port)));
    }
    NavigableMap<Integer, List<Integer>> levels = new TreeMap<>();
    for (int node : switches) {
      routing
          .level(node)
          .ifPresent(level -> levels.computeIfAbsent(level, _ -> new ArrayList<>()).add(node));
    }
    rows = levels.size();
    if (rows > 0) {
      across = levels.values().stream().mapToInt(List::size).max().orElseThrow();
      stack(List.copyOf(levels.values()));
    } else {
      across = (int) (3 * Math.sqrt(switches.length));
      scatter();
    }
  }

  /** Keeps the leaves of a pod together, and puts each other switch over its children. */
  private void stack(List<List<Integer>> bottomUp) {
    boolean[] placed = new boolean[x.length];
    for (int height = 0; height < rows; height++) {
      List<Integer> row = bottomUp.get(height);
      for (int node : row) {
        IntStream around = neighbours.get(node).stream().mapToInt(Integer::intValue);
        x[node] =
            height == 0
                ? around.min().orElse(0)
                : around.filter(n -> placed[n]).mapToDouble(n -> x[n]).average().orElse(0);
      }
      row.sort(
          Comparator.<Integer>comparingLong(node -> Math.round(x[node] * 1000))
              .thenComparingInt(node -> topology.description(node).length())
              .thenComparing(topology::description));
      for (int i = 0; i < row.size(); i++) {
        x[row.get(i)] = (i + 0.5) / row.size();
        y[row.get(i)] = rows == 1 ? 0.5 : 1 - height / (rows - 1.0);
        placed[row.get(i)] = true;
      }
    }
  }

  /** Stress majorization: each switch moves to where its distances best match its hop counts. */
  private void scatter() {
    int count = switches.length;
    byte[][] hops = Arrays.stream(switches).mapToObj(this::hopsFrom).toArray(byte[][]::new);
    for (int i = 0; i < count; i++) {
      x[switches[i]] = Math.cos(2 * Math.PI * i / count);
      y[switches[i]] = Math.sin(2 * Math.PI * i / count);
    }
    long rounds = count < 2 ? 0 : Math.min(MAX_ROUNDS, MAX_WORK / count / count);
    for (int round = 0; round < rounds; round++) {
      for (int i = 0; i < count; i++) {
        settle(switches[i], hops[i]);
      }
    }
    normalise(x);
    normalise(y);
  }

  private void settle(int node, byte[] hops) {
    double sumX = 0;
    double sumY = 0;
    double weights = 0;
    for (int j = 0; j < switches.length; j++) {
      int other = switches[j];
      if (other != node) {
        double dx = x[node] - x[other];
        double dy = y[node] - y[other];
        double stretch = hops[j] / Math.max(1e-6, Math.sqrt(dx * dx + dy * dy));
        double weight = 1.0 / (hops[j] * hops[j]);
        sumX += weight * (x[other] + stretch * dx);
        sumY += weight * (y[other] + stretch * dy);
        weights += weight;
      }
    }
    x[node] = sumX / weights;
    y[node] = sumY / weights;
  }

  /** By place in {@link #switches}. One out of reach counts as a little beyond the farthest. */
  private byte[] hopsFrom(int start) {
    int[] distance = topology.hopsFrom(start);
    int farthest = IntStream.of(switches).map(node -> distance[node]).max().orElse(0);
    byte[] hops = new byte[switches.length];
    for (int j = 0; j < hops.length; j++) {
      int found = distance[switches[j]];
      hops[j] = (byte) Math.min(Byte.MAX_VALUE, found < 0 ? farthest + 2 : found);
    }
    return hops;
  }

  private void normalise(double[] axis) {
    double least = IntStream.of(switches).mapToDouble(node -> axis[node]).min().orElse(0);
    double most = IntStream.of(switches).mapToDouble(node -> axis[node]).max().orElse(0);
    for (int node : switches) {
      axis[node] = most - least < 1e-3 ? 0.5 : (axis[node] - least) / (most - least);
    }
  }
}
