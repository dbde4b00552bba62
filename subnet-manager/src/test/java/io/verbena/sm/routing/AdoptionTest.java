package io.verbena.sm.routing;

import static io.verbena.sm.routing.RoutingOptions.AUTOMATIC;
import static org.assertj.core.api.Assertions.assertThat;

import io.verbena.sm.topology.Shapes;
import io.verbena.sm.topology.Topology;
import java.util.List;
import java.util.Random;
import java.util.Set;
import org.junit.jupiter.api.Test;

class AdoptionTest {
  private final Topology tree = new Shapes().threeLevels(6).build();

  private static AdoptedRouting adopt(Topology topology, CheckedRouting found) {
    return RouteCalculator.adopt(topology, AUTOMATIC, found::outPort, _ -> true);
  }

  private static CheckedRouting route(Topology topology, String engine) {
    return RouteCalculator.route(
        topology, new RoutingOptions(List.of(engine), Set.of(), true), null);
  }

  @Test
  void soundTablesOfAnotherEngineOrWithAHistoryAreKeptAndCanBeRepaired() {
    for (int seed = 0; seed < 12; seed++) {
      Random random = new Random(seed);
      Topology whole = seed % 2 == 0 ? tree : new Shapes(seed, 0).torus(4, 4, 2).build();
      int[] cables = Shapes.cables(whole);
      Topology worn = Shapes.without(whole, cables[random.nextInt(cables.length)]);
      CheckedRouting first = route(whole, "updn");
      CheckedRouting found = RouteCalculator.route(worn, first.options(), first);

      AdoptedRouting adopted = adopt(worn, found);

      assertThat(adopted.flaw()).as("seed %d", seed).isNull();
      assertThat(adopted.routing().changesSince(found).entries()).isZero();
      Tracer.assertSound(adopted.routing());
      Topology cut = Shapes.without(worn, cables[random.nextInt(cables.length)]);
      Tracer.assertSound(RouteCalculator.route(cut, AUTOMATIC, adopted.routing()));
    }
  }

  @Test
  void aCreditLoopIsNotKept() {
    Topology torus = new Shapes().torus(5, 5, 2).build();
    AdoptedRouting adopted = adopt(torus, route(torus, "minhop"));
    assertThat(adopted.summary()).contains("credit loop");
    assertThat(adopted.moved()).isPositive();
    Tracer.assertSound(adopted.routing());
  }

  @Test
  void aCableThatWasCutMeanwhileMovesOnlyItsOwnRoutes() {
    CheckedRouting found = route(tree, "updn");
    AdoptedRouting adopted = adopt(Shapes.without(tree, Shapes.cables(tree)[0]), found);
    assertThat(adopted.flaw()).isEqualTo("lack some paths");
    assertThat(adopted.moved()).isZero();
    Tracer.assertSound(adopted.routing());
  }

  @Test
  void aCableThatWasAddedMeanwhileComesIntoUse() {
    int cable = Shapes.cables(tree)[0];
    AdoptedRouting adopted = adopt(tree, route(Shapes.without(tree, cable), "ftree"));
    assertThat(adopted.routing().verdict().load(cable)).isPositive();
    assertThat(adopted.moved()).isBetween(1L, adopted.routes() / 10);
    Tracer.assertSound(adopted.routing());
  }

  @Test
  void tablesOfNonsenseAreReplaced() {
    Random random = new Random(1);
    Tracer.assertSound(
        RouteCalculator.adopt(tree, AUTOMATIC, (_, _) -> random.nextInt(12), _ -> false).routing());
  }
}
