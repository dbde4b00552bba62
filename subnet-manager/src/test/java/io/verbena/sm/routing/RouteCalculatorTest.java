package io.verbena.sm.routing;

import static io.verbena.sm.routing.RoutingOptions.AUTOMATIC;
import static io.verbena.sm.routing.Tracer.assertSound;
import static io.verbena.sm.topology.Shapes.node;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.verbena.sm.topology.NodeType;
import io.verbena.sm.topology.Shapes;
import io.verbena.sm.topology.Topology;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class RouteCalculatorTest {
  private static CheckedRouting route(Topology topology, String engines) {
    return RouteCalculator.route(
        topology, new RoutingOptions(RoutingEngine.names(engines), Set.of(), false), null);
  }

  private static int[] hostPorts(Topology topology) {
    return IntStream.range(0, topology.portLimit())
        .filter(port -> topology.lid(port) != 0 && topology.isHost(topology.node(port)))
        .toArray();
  }

  private static List<Integer> path(CheckedRouting routing, int host, int lid) {
    return Tracer.path(routing, routing.topology().node(routing.topology().peer(host)), lid);
  }

  @ParameterizedTest
  @EnumSource
  void aFullFatTreeIsLoadedAsEvenlyAsCanBe(RoutingEngine engine) {
    CheckedRouting routing = route(new Shapes().threeLevels(6).build(), engine.label());
    assertThat(routing.engine()).isEqualTo(engine);
    assertThat(routing.notes()).isEmpty();
    assertSound(routing);
    // A leaf's 3 hosts send to 51 others over 3 links. Only ftree goes on below a host's own load.
    assertThat(routing.verdict().maxLoad())
        .isBetween(51L, engine == RoutingEngine.FTREE ? 51L : 54L);
    assertThat(routing.verdict().hops()).containsExactly(0L, 0L, 108L, 0L, 324L, 0L, 2430L);
  }

  @Test
  void everyShiftOfAFatTreesHostsRunsWithoutContention() {
    Topology topology = new Shapes().twoLevels(3, 6, 6, 2).build();
    for (Topology tree : List.of(new Shapes().twoLevels(4, 8, 4, 1).build(), topology)) {
      CheckedRouting routing = RouteCalculator.route(tree, AUTOMATIC, null);
      int[] hosts = hostPorts(tree);
      for (int shift = 1; shift < hosts.length; shift++) {
        List<Integer> used = new ArrayList<>();
        for (int i = 0; i < hosts.length; i++) {
          used.addAll(path(routing, hosts[i], tree.lid(hosts[(i + shift) % hosts.length])));
        }
        assertThat(used).as("shift %d", shift).doesNotHaveDuplicates();
      }
    }
  }

  @Test
  void eachLinkDownAThreeLevelTreeServesOneHost() {
    Topology topology = new Shapes().threeLevels(6).build();
    CheckedRouting routing = RouteCalculator.route(topology, AUTOMATIC, null);
    List<Integer> downLinks = new ArrayList<>();
    for (int to : hostPorts(topology)) {
      IntStream.of(hostPorts(topology))
          .mapToObj(from -> path(routing, from, topology.lid(to)))
          .flatMap(path -> path.stream().skip(path.size() / 2))
          .distinct()
          .forEach(downLinks::add);
    }
    assertThat(downLinks).hasSize(2 * 54).doesNotHaveDuplicates();
  }

  @ParameterizedTest
  @EnumSource
  void aPortsLidsTakeDifferentPathsAndEachOffsetIsBalancedByItself(RoutingEngine engine) {
    Topology topology = new Shapes(0, 2).twoLevels(4, 8, 4, 1).build();
    CheckedRouting routing = route(topology, engine.label());
    assertSound(routing);
    int[] hosts = hostPorts(topology);
    for (int to = 4; to < hosts.length; to++) {
      int base = topology.lid(hosts[to]);
      assertThat(IntStream.range(base, base + 4).mapToObj(lid -> path(routing, hosts[0], lid)))
          .doesNotHaveDuplicates();
    }
    for (int[] load : routing.verdict().loads()) {
      assertThat(IntStream.of(load).max()).hasValue(28);
    }
  }

  @Test
  void theRootsAreFoundPastEmptyLeavesHostsOnSpinesAndAggregationNodes() {
    Shapes shapes = new Shapes().threeLevels(6);
    Topology plain = shapes.build();
    IntStream.of(Tracer.switches(plain)).forEach(shapes::addAggregationNode);
    shapes.addHosts(node(plain, "C4"), 1);
    shapes.addHosts(node(plain, "A2_1"), 1);
    Topology.Builder builder = shapes.build().toBuilder();
    for (int number = 1; number <= 3; number++) {
      int host = plain.peer(plain.port(node(plain, "L3_0"), number));
      builder.unlink(plain.node(host), 1).lid(plain.node(host), 1, 0, 0);
    }
    CheckedRouting routing = RouteCalculator.route(builder.build(), AUTOMATIC, null);
    assertSound(routing);
    assertThat(routing.engine()).isEqualTo(RoutingEngine.FTREE);
    for (int node : Tracer.switches(plain)) {
      assertThat(routing.level(node)).hasValue("LAC".indexOf(plain.description(node).charAt(0)));
    }
  }

  @Test
  void aTreeInWhichEveryLeafLacksACableStillUsesAllTheRest() {
    Topology whole = new Shapes().twoLevels(6, 12, 6, 1).build();
    Topology topology =
        Shapes.without(
            whole,
            IntStream.range(0, 12).map(i -> whole.port(node(whole, "L" + i), 7 + i % 6)).toArray());
    CheckedRouting routing = RouteCalculator.route(topology, AUTOMATIC, null);
    assertSound(routing);
    assertThat(routing.engine()).isEqualTo(RoutingEngine.FTREE);
    assertThat(routing.verdict().hops()).hasSize(5);
    // At best 6 hosts send to 66 others over 5 links: 79.2 routes each.
    assertThat(routing.verdict().maxLoad()).isLessThanOrEqualTo(90);
  }

  @Test
  void anEngineThatWouldLoopIsReplacedUnlessLoopsAreAllowed() {
    Topology ring = new Shapes().torus(5, 1, 1).build();
    CheckedRouting safe = route(ring, "minhop");
    assertSound(safe);
    assertThat(safe.engine()).isEqualTo(RoutingEngine.TURNS);
    assertThat(safe.notes())
        .singleElement()
        .asString()
        .startsWith("minhop makes a credit loop through \"T")
        .endsWith("; using turns");
    assertThat(route(ring, "minhop,updn").engine()).isEqualTo(RoutingEngine.UPDN);

    CheckedRouting risky =
        RouteCalculator.route(ring, new RoutingOptions(List.of("minhop"), Set.of(), true), null);
    assertThat(risky.engine()).isEqualTo(RoutingEngine.MINHOP);
    assertThat(risky.notes()).singleElement().asString().endsWith("can deadlock");
    List<Integer> loop = risky.verdict().creditLoop();
    Tracer tracer = new Tracer(risky);
    assertThat(loop).hasSize(5);
    for (int i = 0; i < loop.size(); i++) {
      assertThat(tracer.waits(loop.get(i), loop.get((i + 1) % loop.size()))).isTrue();
    }
  }

  @Test
  void anEngineThatDoesNotFitOrIsOpenSmsAloneIsExplained() {
    Topology torus = new Shapes().torus(4, 4, 2).build();
    assertThat(RouteCalculator.route(torus, AUTOMATIC, null).engine())
        .isEqualTo(RoutingEngine.TURNS);
    assertThat(route(torus, "FTREE, nue").notes())
        .containsExactly(
            "ftree needs a fat tree or a root GUID file, and here 16 cables join switches of"
                + " the same level; using turns",
            "routing engine nue is not supported; using turns");
    assertThatThrownBy(() -> RoutingEngine.names("ftre"))
        .hasMessageContaining("'ftre' is no routing");
  }

  @Test
  void theOperatorsRootsAreObeyedAndMissingOnesNamed() {
    Topology torus = new Shapes().torus(4, 4, 1).build();
    int root = node(torus, "T5");
    long hostOnIt = torus.guid(torus.node(torus.peer(torus.port(root, 3))));
    for (long guid : List.of(torus.guid(root), hostOnIt)) {
      CheckedRouting routing =
          RouteCalculator.route(
              torus, new RoutingOptions(List.of("updn"), Set.of(guid, 7L), false), null);
      assertSound(routing);
      assertThat(routing.level(root)).hasValue(4);
      assertThat(routing.notes())
          .containsExactly("root GUIDs that are not in the subnet: 0x0000000000000007");
    }
  }

  @Test
  void turnProhibitionSpreadsATorusFarBetterThanUpDown() {
    Topology topology = new Shapes().torus(6, 6, 2).build();
    assertThat(route(topology, "turns").verdict().maxLoad())
        .isLessThan(route(topology, "updn").verdict().maxLoad() * 2 / 3);
  }

  @Test
  void routesDoNotDependOnTheOrderOfDiscovery() {
    Topology topology = new Shapes().irregular(20, new Random(1)).build();
    CheckedRouting first = RouteCalculator.route(topology, AUTOMATIC, null);
    CheckedRouting second =
        RouteCalculator.route(Shapes.seenFrom(topology, 0, new Random(2)), AUTOMATIC, null);
    assertThat(Tracer.blocksToSend(second, first)).isZero();
  }

  @Test
  void port254IsAPortLikeAnyOther() {
    Shapes shapes = new Shapes();
    int left = shapes.addSwitch("left", 254);
    int right = shapes.addSwitch("right", 254);
    shapes.addHosts(left, 253);
    shapes.addHosts(right, 253);
    shapes.link(left, right);
    Topology topology = shapes.build();
    CheckedRouting routing = RouteCalculator.route(topology, AUTOMATIC, null);
    assertSound(routing);
    assertThat(routing.outPort(left, topology.topLid())).isEqualTo(254);
    MulticastTree tree = routing.multicastTree(0xc000, new int[] {1, 3, topology.topLid()});
    assertThat(tree.ports(left).get(0, 16).stream()).containsExactly(0, 1);
    assertThat(tree.ports(left).get(16, 32).isEmpty()).isTrue();
    assertThat(tree.ports(right).get(240, 256).stream()).containsExactly(13, 14);
  }

  @ParameterizedTest
  @EnumSource
  void twoAdaptersBackToBackNeedNoRoutes(RoutingEngine engine) {
    Topology.Builder builder = Topology.builder();
    int a = builder.addNode(NodeType.CA, 1, 2, "a");
    int b = builder.addNode(NodeType.CA, 2, 2, "b");
    builder.link(a, 1, b, 2).lid(a, 1, 1, 0).lid(b, 2, 2, 0);
    CheckedRouting routing = route(builder.build(), engine.label());
    assertThat(routing.notes()).isEmpty();
    assertThat(Tracer.blocksToSend(routing, null)).isZero();
    assertThat(routing.multicastTree(0xc000, new int[] {1, 2}).switches()).isEmpty();
  }

  @Test
  void noRouteCrossesAnAdapterThatJoinsTwoSwitches() {
    Topology.Builder builder = Topology.builder();
    int left = builder.addNode(NodeType.SWITCH, 1, 4, "left");
    int right = builder.addNode(NodeType.SWITCH, 2, 4, "right");
    int dual = builder.addNode(NodeType.CA, 3, 2, "dual");
    builder.link(left, 1, dual, 1).link(right, 1, dual, 2);
    builder.lid(left, 0, 1, 0).lid(right, 0, 2, 0).lid(dual, 1, 3, 0).lid(dual, 2, 4, 0);
    CheckedRouting apart = RouteCalculator.route(builder.build(), AUTOMATIC, null);
    assertThat(apart.outPort(left, 4)).isEqualTo(CheckedRouting.NO_ROUTE);
    assertThat(apart.verdict().unreachable()).isEqualTo(8);
    assertThat(apart.notes()).singleElement().asString().contains("in pieces");
    assertSound(RouteCalculator.route(builder.link(left, 2, right, 2).build(), AUTOMATIC, apart));
  }

  @Test
  void theCheckSeesADeadEndAWrongPortAndACircle() {
    Topology topology = new Shapes().torus(3, 1, 1).build();
    CheckedRouting routing = RouteCalculator.route(topology, AUTOMATIC, null);
    SwitchGraph graph = routing.graph();
    int lid = topology.topLid();
    int home = graph.home(lid);
    int a = (home + 1) % 3;
    int b = (home + 2) % 3;
    byte[][] columns = new byte[lid + 1][];
    IntStream.rangeClosed(1, lid).forEach(each -> columns[each] = routing.column(each).clone());

    columns[lid][a] = (byte) CheckedRouting.NO_ROUTE;
    assertThat(RoutingChecker.check(graph, columns, null).unreachable()).isEqualTo(2);
    columns[lid][a] = (byte) routing.outPort(graph.node[a], topology.lid(graph.base[b]));
    columns[lid][b] = (byte) routing.outPort(graph.node[b], topology.lid(graph.base[a]));
    assertThat(RoutingChecker.check(graph, columns, null).unreachable()).isEqualTo(4);
    columns[lid] = routing.column(lid).clone();
    columns[lid][home] = 0;
    assertThat(RoutingChecker.check(graph, columns, null).unreachable()).isEqualTo(6);
  }

  @Test
  void aTreeLargeEnoughToBeCheckedInSharesGetsTheSameVerdict() {
    RoutingCheckResult verdict =
        RouteCalculator.route(new Shapes().threeLevels(20).build(), AUTOMATIC, null).verdict();
    assertThat(verdict.maxLoad()).isEqualTo(1990);
    assertThat(verdict.hops().stream().mapToLong(Long::longValue).sum()).isEqualTo(2000L * 1999);
    assertThat(verdict.unreachable()).isZero();
  }

  @Test
  void groupsSpreadOverTheSpinesAndALocalOneStaysLocal() {
    Topology topology = new Shapes().twoLevels(4, 8, 4, 1).build();
    CheckedRouting routing = RouteCalculator.route(topology, AUTOMATIC, null);
    int[] lids = IntStream.of(hostPorts(topology)).map(topology::lid).toArray();
    assertThat(
            IntStream.range(0xc000, 0xc040)
                .flatMap(mlid -> IntStream.of(routing.multicastTree(mlid, lids).switches()))
                .distinct())
        .hasSize(12);
    assertThat(routing.multicastTree(0xc000, lids).switches()).hasSize(9);
    assertThat(routing.multicastTree(0xc000, new int[] {lids[4], lids[5], 0x7000}).switches())
        .containsExactly(node(topology, "L1"));
  }
}
