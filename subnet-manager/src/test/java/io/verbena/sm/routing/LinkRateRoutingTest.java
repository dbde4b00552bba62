package io.verbena.sm.routing;

import static io.verbena.sm.routing.RoutingOptions.AUTOMATIC;
import static org.assertj.core.api.Assertions.assertThat;

import io.verbena.sm.subnet.LinkRate;
import io.verbena.sm.subnet.LinkSpeed;
import io.verbena.sm.topology.Shapes;
import io.verbena.sm.topology.Topology;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class LinkRateRoutingTest {
  private static Topology withRates(Topology topology, int slow, LinkRate rate) {
    Topology.Builder builder = topology.toBuilder();
    for (int port : Shapes.cables(topology)) {
      builder.rate(
          topology.node(port),
          topology.number(port),
          port == slow ? rate : new LinkRate(4, LinkSpeed.HDR));
    }
    return builder.build();
  }

  @ParameterizedTest
  @ValueSource(strings = {"ftree", "updn", "turns"})
  void aCableAtHalfSpeedGetsAboutHalfAShareEachWay(String engine) {
    Topology tree = new Shapes().twoLevels(4, 8, 8, 1).build();
    int slow = Shapes.cables(tree)[5];
    CheckedRouting routing =
        RouteCalculator.route(
            withRates(tree, slow, new LinkRate(2, LinkSpeed.HDR)),
            new RoutingOptions(List.of(engine), Set.of(), false),
            null);

    // A leaf's 448 routes each way share three and a half cables.
    assertThat(List.of(routing.verdict().load(slow), routing.verdict().load(tree.peer(slow))))
        .allSatisfy(load -> assertThat(load).isBetween(48L, 72L));
    Tracer.assertSound(routing);
  }

  @Test
  void faultsEverywhereDrainAtMostHalfOfASwitchsCablesAndNeverSplitTheSubnet() {
    for (int seed = 0; seed < 30; seed++) {
      Topology whole = new Shapes(seed, 0).irregular(12, new Random(seed)).build();
      List<Integer> all = IntStream.of(Shapes.cables(whole)).boxed().toList();
      Topology faulty = DrainSelection.apply(whole, List.of(), all);
      for (int node : Tracer.switches(whole)) {
        int[] ports =
            IntStream.rangeClosed(1, whole.portCount(node))
                .map(number -> whole.port(node, number))
                .filter(whole::joinsSwitches)
                .toArray();
        assertThat(2 * IntStream.of(ports).filter(faulty::isDrained).count())
            .isLessThanOrEqualTo(ports.length);
      }
      Tracer.assertSound(RouteCalculator.route(faulty, AUTOMATIC, null));
      Tracer.assertSound(
          RouteCalculator.route(DrainSelection.apply(whole, all, List.of()), AUTOMATIC, null));
    }
  }
}
