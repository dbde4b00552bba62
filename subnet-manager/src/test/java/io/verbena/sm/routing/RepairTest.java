package io.verbena.sm.routing;

import static io.verbena.sm.routing.RoutingOptions.AUTOMATIC;
import static io.verbena.sm.routing.Tracer.assertSound;
import static io.verbena.sm.topology.Shapes.node;
import static org.assertj.core.api.Assertions.assertThat;

import io.verbena.sm.topology.Shapes;
import io.verbena.sm.topology.Topology;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class RepairTest {
  private final Topology tree = new Shapes().threeLevels(6).build();
  private final CheckedRouting whole = RouteCalculator.route(tree, AUTOMATIC, null);

  @Test
  void nothingMovesWhenNothingChanged() {
    assertThat(Tracer.blocksToSend(RouteCalculator.route(tree, AUTOMATIC, whole), whole)).isZero();
  }

  @Test
  void whicheverCableIsCutOnlyItsOwnRoutesMoveAndTheyComeBackWithIt() {
    int[] leaves =
        IntStream.of(Tracer.switches(tree)).filter(s -> whole.level(s).getAsInt() == 0).toArray();
    for (int cut : Shapes.cables(tree)) {
      CheckedRouting repaired = RouteCalculator.route(Shapes.without(tree, cut), AUTOMATIC, whole);
      assertThat(repaired.engine()).isEqualTo(RoutingEngine.FTREE);
      assertThat(repaired.verdict().hops()).isEqualTo(whole.verdict().hops());
      // At best a leaf's 153 routes share its two other links.
      assertThat(repaired.verdict().maxLoad()).isLessThanOrEqualTo(81);
      for (int lid : Tracer.lids(tree)) {
        for (int leaf : tree.isHost(tree.node(tree.portWithLid(lid))) ? leaves : new int[0]) {
          List<Integer> before = Tracer.path(whole, leaf, lid);
          if (!before.contains(cut)
              && !before.contains(tree.peer(cut))
              && !before.equals(Tracer.path(repaired, leaf, lid))) {
            throw new AssertionError(tree.portName(cut) + " moved LID " + lid);
          }
        }
      }
      CheckedRouting healed = RouteCalculator.route(tree, AUTOMATIC, repaired);
      assertThat(healed.changesSince(whole).entries()).isZero();
    }
  }

  @Test
  void aCableThatFlapsInAnImperfectTreeLeavesNoTrace() {
    int[] cables = Shapes.cables(tree);
    Topology imperfect = Shapes.without(tree, cables[20], cables[50]);
    CheckedRouting before =
        RouteCalculator.route(Shapes.without(tree, cables[20]), AUTOMATIC, null);
    before = RouteCalculator.route(imperfect, AUTOMATIC, before);
    CheckedRouting down =
        RouteCalculator.route(Shapes.without(imperfect, cables[80]), AUTOMATIC, before);
    assertThat(down.changesSince(before).entries()).isPositive();
    assertThat(RouteCalculator.route(imperfect, AUTOMATIC, down).changesSince(before).entries())
        .isZero();
  }

  @Test
  void theRoutesOfOneOfTwoParallelCablesSpreadBeyondTheOther() {
    Topology doubled = new Shapes().twoLevels(4, 8, 8, 2).build();
    CheckedRouting before = RouteCalculator.route(doubled, AUTOMATIC, null);
    CheckedRouting after =
        RouteCalculator.route(
            Shapes.without(doubled, Shapes.cables(doubled)[0]), AUTOMATIC, before);
    assertThat(before.verdict().maxLoad()).isEqualTo(56);
    // Not 112, as on the other cable alone: the 7 other leaves share 4 spines.
    assertThat(after.verdict().maxLoad()).isEqualTo(56 + 2 * 8);
  }

  @Test
  void aHostThatLeavesAndReturnsMovesOnlyItsOwnLid() {
    int host = tree.node(tree.peer(tree.port(node(tree, "L2_1"), 2)));
    Topology fewer = tree.toBuilder().unlink(host, 1).lid(host, 1, 0, 0).build();
    CheckedRouting gone = RouteCalculator.route(fewer, AUTOMATIC, whole);
    CheckedRouting back = RouteCalculator.route(tree, AUTOMATIC, gone);
    assertThat(gone.changesSince(whole).entries()).isEqualTo(45);
    assertThat(back.changesSince(gone).entries()).isEqualTo(45);
    assertThat(back.verdict().maxLoad()).isEqualTo(51);
  }

  @Test
  void aNewSpineTakesItsShare() {
    Shapes shapes = new Shapes().twoLevels(3, 8, 4, 1);
    Topology small = shapes.build();
    int spine = shapes.addSwitch("new", 8);
    IntStream.range(0, 8).forEach(leaf -> shapes.link(spine, node(small, "L" + leaf)));
    CheckedRouting before = RouteCalculator.route(small, AUTOMATIC, null);
    CheckedRouting after = RouteCalculator.route(shapes.build(), AUTOMATIC, before);
    assertSound(after);
    assertThat(after.verdict().maxLoad()).isLessThan(before.verdict().maxLoad());
    assertThat(after.changesSince(before).blocks(spine).cardinality())
        .isEqualTo(after.blockCount());
  }

  @Test
  void aTreeThatBootsHostByHostEndsAsWellBalancedAsOneFoundWhole() {
    int[] hosts = IntStream.range(0, tree.nodeCount()).filter(tree::isHost).toArray();
    CheckedRouting routing = null;
    for (int up = 1; up <= hosts.length; up++) {
      Topology.Builder builder = tree.toBuilder();
      for (int i = up; i < hosts.length; i++) {
        builder.lid(hosts[i * 7 % hosts.length], 1, 0, 0);
      }
      routing = RouteCalculator.route(builder.build(), AUTOMATIC, routing);
    }
    assertSound(routing);
    assertThat(routing.engine()).isEqualTo(RoutingEngine.FTREE);
    assertThat(routing.verdict().maxLoad()).isLessThanOrEqualTo(51 * 5 / 4);
  }

  @Test
  void otherOptionsStartAfresh() {
    RoutingOptions updn = new RoutingOptions(List.of("updn"), Set.of(), false);
    assertThat(RouteCalculator.route(tree, updn, whole).engine()).isEqualTo(RoutingEngine.UPDN);
  }
}
