package io.verbena.sm.routing;

import static org.assertj.core.api.Assertions.assertThat;

import io.verbena.sm.topology.Shapes;
import io.verbena.sm.topology.Topology;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** A seed picks a subnet, an engine and a history of failures; each step must leave it sound. */
class SeededRoutingTest {
  private static final int STEPS = 6;

  @Test
  void everyHistoryLeavesSoundTablesInTheSwitches() {
    Integer only = Integer.getInteger("verbena.seed");
    int first = only == null ? 0 : only;
    int count = only == null ? Integer.getInteger("verbena.seeds", 150) : 1;
    for (int seed = first; seed < first + count; seed++) {
      try {
        live(new Random(seed * 0x9e37_79b9_7f4a_7c15L));
      } catch (AssertionError | RuntimeException e) {
        throw new AssertionError("-Dverbena.seed=" + seed, e);
      }
    }
  }

  private static void live(Random random) {
    Topology whole = anyShape(random);
    int[] switches = Tracer.switches(whole);
    int start = switches[random.nextInt(switches.length)];
    List<RoutingEngine> engines = List.of(RoutingEngine.values());
    RoutingOptions options =
        new RoutingOptions(
            List.of(engines.get(random.nextInt(engines.size())).label()),
            random.nextInt(4) > 0
                ? Set.of()
                : Set.copyOf(
                    random
                        .ints(3, 0, switches.length)
                        .mapToObj(i -> whole.guid(switches[i]))
                        .toList()),
            false);
    int[] cabled = IntStream.range(0, whole.portLimit()).filter(p -> whole.peer(p) > p).toArray();
    Map<Long, byte[]> installed = new HashMap<>();
    CheckedRouting routing = null;
    int[] cut = {};
    for (int step = 0; step < STEPS; step++) {
      Topology seen = Shapes.seenFrom(Shapes.without(whole, cut), start, random);
      CheckedRouting next = RouteCalculator.route(seen, options, routing);
      Tracer.assertSound(next, random);
      install(next, next.changesSince(routing), installed);
      routing = next;
      IntStream stay = IntStream.of(cut).filter(_ -> random.nextInt(5) > 0);
      IntStream more =
          cabled.length == 0
              ? IntStream.empty()
              : random.ints(random.nextInt(5), 0, cabled.length).map(i -> cabled[i]);
      cut = IntStream.concat(stay, more).toArray();
    }
  }

  private static Topology anyShape(Random random) {
    Shapes shapes = new Shapes(random.nextLong(), random.nextInt(4) == 0 ? 1 : 0);
    return switch (random.nextInt(5)) {
      case 0 -> shapes.threeLevels(4).build();
      case 1 ->
          shapes
              .twoLevels(1 + random.nextInt(4), 2 + random.nextInt(6), 3, 1 + random.nextInt(2))
              .build();
      case 2 -> shapes.torus(3 + random.nextInt(3), 1 + random.nextInt(4), 1).build();
      default -> shapes.irregular(1 + random.nextInt(20), random).build();
    };
  }

  /** Sends only the changed blocks, to switches that start with rubbish. */
  private static void install(
      CheckedRouting routing, CheckedRouting.Changes changes, Map<Long, byte[]> tables) {
    Topology topology = routing.topology();
    byte[] block = new byte[CheckedRouting.LIDS_PER_BLOCK];
    for (int node : Tracer.switches(topology)) {
      byte[] table = tables.computeIfAbsent(topology.guid(node), _ -> new byte[1024]);
      for (int changed : changes.blocks(node).stream().toArray()) {
        routing.copyBlock(node, changed, block);
        System.arraycopy(block, 0, table, changed * block.length, block.length);
      }
      byte[] wanted = new byte[topology.topLid() + 1];
      for (int lid = 0; lid < wanted.length; lid++) {
        wanted[lid] = (byte) routing.outPort(node, lid);
      }
      assertThat(Arrays.copyOf(table, wanted.length)).isEqualTo(wanted);
    }
  }
}
