package io.verbena.sm.routing;

import static io.verbena.sm.topology.Topology.NONE;

import io.verbena.sm.topology.Topology;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.OptionalInt;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * The checked linear forwarding tables of a subnet. Its arrays must never be changed.
 *
 * <p>They are kept by LID and not by switch, which is how they are made and checked, and a repair
 * shares the LIDs that it leaves alone.
 *
 * @param onlyTree where unicast ignores the ranking, the checked tree that all multicast keeps to
 * @param baseline how a routing from scratch did, the last time that one was made
 * @param notes what the operator should hear of this step, such as why their engine was not used
 * @param beforeLoss the routing before the last loss of cables, to go back to if they return
 */
@SuppressWarnings("ArrayRecordComponent")
public record CheckedRouting(
    SwitchGraph graph,
    RoutingOptions options,
    RoutingEngine engine,
    SwitchRanking ranking,
    byte[] @Nullable [] columns,
    int @Nullable [] onlyTree,
    RoutingCheckResult verdict,
    Baseline baseline,
    List<String> notes,
    @Nullable CheckedRouting beforeLoss) {
  public static final int NO_ROUTE = 0xff;
  public static final int LIDS_PER_BLOCK = 64;

  record Baseline(int hosts, double peakLoad) {}

  /** Checks the tables. With no baseline, they were made from scratch and are their own. */
  static CheckedRouting check(
      SwitchGraph graph,
      RoutingOptions options,
      RoutingEngine engine,
      SwitchRanking ranking,
      byte[] @Nullable [] columns,
      @Nullable Baseline earlier) {
    int[] onlyTree = engine == RoutingEngine.MINHOP ? ranking.spanningTree(graph) : null;
    RoutingCheckResult verdict = RoutingChecker.check(graph, columns, onlyTree);
    Baseline baseline =
        earlier != null ? earlier : new Baseline(graph.hostCount, peakLoad(graph, verdict));
    return new CheckedRouting(
        graph, options, engine, ranking, columns, onlyTree, verdict, baseline, List.of(), null);
  }

  CheckedRouting with(List<String> newNotes, @Nullable CheckedRouting beforeLoss) {
    List<String> notes = List.copyOf(newNotes);
    return new CheckedRouting(
        graph, options, engine, ranking, columns, onlyTree, verdict, baseline, notes, beforeLoss);
  }

  boolean isAcceptable() {
    return options.allowCreditLoops() || verdict.creditLoop().isEmpty();
  }

  /** The load of the link that is busiest for its speed, as if it were one of the fastest. */
  double peakLoad() {
    return peakLoad(graph, verdict);
  }

  private static double peakLoad(SwitchGraph graph, RoutingCheckResult verdict) {
    return IntStream.range(0, graph.weight.length)
        .mapToDouble(link -> verdict.load(link) * graph.weight[link])
        .max()
        .orElse(0);
  }

  public Topology topology() {
    return graph.topology;
  }

  /** A switch's level above the leaves, if the subnet was routed as a tree. */
  public OptionalInt level(int node) {
    int[] level = ranking.level();
    return level == null ? OptionalInt.empty() : OptionalInt.of(level[graph.switchOf[node]]);
  }

  byte @Nullable [] column(int lid) {
    return lid >= 0 && lid < columns.length ? columns[lid] : null;
  }

  /** The port number by which a switch forwards a LID, or {@link #NO_ROUTE}. */
  public int outPort(int node, int lid) {
    byte[] column = column(lid);
    return column == null ? NO_ROUTE : column[graph.switchOf[node]] & 0xff;
  }

  /** How many blocks reach up to the highest LID. */
  public int blockCount() {
    return Math.ceilDiv(columns.length, LIDS_PER_BLOCK);
  }

  /** Writes a block of a switch's table at the start of {@code into}. */
  public void copyBlock(int node, int block, byte[] into) {
    for (int i = 0; i < LIDS_PER_BLOCK; i++) {
      into[i] = (byte) outPort(node, block * LIDS_PER_BLOCK + i);
    }
  }

  /** A tree that joins the ports with these LIDs and cannot deadlock with the unicast routes. */
  public MulticastTree multicastTree(int mlid, int[] memberLids) {
    return new MulticastTree(graph, ranking, onlyTree, mlid, memberLids);
  }

  /** What must be sent to switches that hold {@code installed}, or nothing known if null. */
  public Changes changesSince(@Nullable CheckedRouting installed) {
    return new Changes(installed);
  }

  /** The difference between two routings. */
  public final class Changes {
    private final BitSet[] blocks = new BitSet[graph.size];
    private long entries;

    private Changes(@Nullable CheckedRouting installed) {
      Arrays.setAll(blocks, _ -> new BitSet());
      int[] before = SwitchGraph.filled(graph.size, NONE);
      int known = 0;
      if (installed != null) {
        SwitchGraphDiff diff = new SwitchGraphDiff(installed.graph, graph);
        before = diff.before;
        known = Math.min(installed.blockCount(), blockCount());
        for (int lid = 0; lid < blockCount() * LIDS_PER_BLOCK; lid++) {
          compare(lid, diff.carry(installed.column(lid)), column(lid));
        }
      }
      for (int s = 0; s < graph.size; s++) {
        blocks[s].set(before[s] == NONE ? 0 : known, blockCount());
      }
    }

    private void compare(int lid, byte @Nullable [] old, byte @Nullable [] column) {
      if (Arrays.equals(old, column)) {
        return;
      }
      for (int s = 0; s < graph.size; s++) {
        if ((old == null ? (byte) NO_ROUTE : old[s])
            != (column == null ? (byte) NO_ROUTE : column[s])) {
          entries++;
          blocks[s].set(lid / LIDS_PER_BLOCK);
        }
      }
    }

    /** The blocks to send to a switch. */
    public BitSet blocks(int node) {
      return (BitSet) blocks[graph.switchOf[node]].clone();
    }

    /** How many entries differ from those of the earlier routing; 0 if there was none. */
    public long entries() {
      return entries;
    }
  }
}
