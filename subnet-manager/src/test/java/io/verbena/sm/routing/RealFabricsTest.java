package io.verbena.sm.routing;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.verbena.sm.topology.Shapes;
import io.verbena.sm.topology.Topology;
import io.verbena.sm.topology.TopologyFile;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import java.util.Set;
import org.junit.jupiter.api.Assertions;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Listings of real clusters, which are no part of a checkout. */
class RealFabricsTest {
  private static final Path FABRICS =
      Path.of(System.getProperty("verbena.root"), "../shared/data/fabrics");

  @ParameterizedTest
  @CsvSource({
    "hwloc-avakas.ibnetdiscover-p,     25, 281, 288, FTREE, 0",
    "hwloc-plafrim.ibnetdiscover-p,     9, 125,  76, TURNS, 2",
    "hwloc-plafrim2.ibnetdiscover-p,    7,  96,  59, FTREE, 1",
    "topograph-example.ibnetdiscover,  40, 582, 532, FTREE, 0"
  })
  void eachIsReadRoutedAndRepaired(
      String name, int switches, int adapters, int cables, RoutingEngine expected, int lmc)
      throws IOException {
    assumeTrue(Files.isDirectory(FABRICS));
    Topology topology = withLids(TopologyFile.read(FABRICS.resolve(name), Assertions::fail), lmc);
    assertThat(Tracer.switches(topology)).hasSize(switches);
    assertThat(topology.nodeCount()).isEqualTo(switches + adapters);
    assertThat(Shapes.cables(topology)).hasSize(cables);
    assertThat(RouteCalculator.route(topology, RoutingOptions.AUTOMATIC, null).engine())
        .isEqualTo(expected);
    Random random = new Random(0);
    int[] cut = random.ints(8, 0, cables).map(i -> Shapes.cables(topology)[i]).toArray();
    Topology damaged =
        Shapes.seenFrom(Shapes.without(topology, cut), Tracer.switches(topology)[1], random);
    for (RoutingEngine engine : RoutingEngine.values()) {
      RoutingOptions options = new RoutingOptions(List.of(engine.label()), Set.of(), false);
      CheckedRouting whole = RouteCalculator.route(topology, options, null);
      Tracer.assertSound(whole);
      Tracer.assertSound(RouteCalculator.route(damaged, options, whole));
    }
  }

  private static Topology withLids(Topology cabling, int lmc) {
    Topology.Builder builder = cabling.toBuilder();
    for (int node = 0; node < cabling.nodeCount(); node++) {
      boolean isSwitch = cabling.isSwitch(node);
      builder.lid(
          node, isSwitch ? 0 : cabling.portCount(node), (node + 1) << lmc, isSwitch ? 0 : lmc);
    }
    return builder.build();
  }
}
