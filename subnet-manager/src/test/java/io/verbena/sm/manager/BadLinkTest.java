package io.verbena.sm.manager;

import static io.verbena.sm.manager.Managed.assertConnected;
import static io.verbena.sm.manager.Managed.eventually;
import static io.verbena.sm.manager.Managed.hosts;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.verbena.packet.mad.PmaFields;
import io.verbena.packet.mad.SmpFields;
import io.verbena.packet.mad.SmpFields.PortInfo;
import io.verbena.sm.fake.FakeFabric;
import io.verbena.sm.fake.FakePort;
import io.verbena.sm.performance.ErrorCounter;
import io.verbena.sm.performance.LinkCondition.Use;
import io.verbena.sm.performance.LinkFault;
import io.verbena.sm.status.SmRequest.Kind;
import io.verbena.sm.subnet.LinkSpeed;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Links that are up and yet bad, and links that the operator drains. */
@Tag("slow")
class BadLinkTest {
  private static final String ONLY_TRAPS = "sweep_interval 0";

  @TempDir Path cache;

  /** Leaves have hosts on ports 1 to 4, and spines on 5 and 6. */
  private final FakeFabric fabric = FakeFabric.fatTree(4, 2, 4);

  /** How many hosts' LIDs a switch forwards by a port. */
  private long lidsBy(String node, int port) {
    return hosts(fabric).stream()
        .filter(host -> fabric.node(node).forward(host.lid()) == port)
        .count();
  }

  private static void assertOnlyBadLink(Managed sm, Use use, LinkFault... faults) {
    eventually(
        () ->
            assertThat(sm.badLinks())
                .singleElement()
                .satisfies(
                    link -> {
                      assertThat(link.faults()).containsExactly(faults);
                      assertThat(link.use()).isEqualTo(use);
                    }));
  }

  /** Directed routes to the leaf come by port 5, so only a probe can find that port 6 is silent. */
  @ParameterizedTest
  @ValueSource(ints = {5, 6})
  void aSilentUplinkIsRoutedAroundWithNoHostLostAndIsHeldDownOnItsReturn(int port)
      throws Exception {
    try (Managed sm = Managed.start(fabric, cache, "sweep_interval 1").awaitUp()) {
      fabric.silence(fabric.port("L2", port), true);
      assertOnlyBadLink(sm, Use.UNUSABLE, LinkFault.SILENT);
      assertConnected(fabric);
      assertThat(sm.infos).noneMatch(line -> line.startsWith("Out of reach"));
      assertThat(sm.warnings)
          .singleElement()
          .asString()
          .contains("\"L2\"", "port " + port, "silent");

      fabric.silence(fabric.port("L2", port), false);
      assertOnlyBadLink(sm, Use.DRAINED, LinkFault.SILENT);
      assertThat(lidsBy("L2", port)).isZero();
    }
  }

  @Test
  void aRepairSendsNothingToAHostThatIsKnownToHang() throws Exception {
    fabric.node("H9").setSilent(true);
    try (Managed sm = Managed.start(fabric, cache, ONLY_TRAPS).awaitUp()) {
      long lost = sm.smpsLost();
      sm.after(() -> fabric.cut(fabric.port("L2", 6)));
      assertThat(sm.smpsLost()).isEqualTo(lost);

      fabric.node("H9").setSilent(false);
      eventually(() -> assertConnected(fabric));
    }
  }

  @Test
  void aOneLaneSdrLinkAmongEdrOnesIsNamedAndDrainedUntilItIsTheLastWay() throws Exception {
    fabric.nodes().forEach(node -> node.ports().forEach(port -> port.withSpeed(LinkSpeed.EDR)));
    for (FakePort end : List.of(fabric.port("L1", 5), fabric.port("S0", 2))) {
      end.with(PortInfo.LINK_WIDTH_ACTIVE, 1)
          .with(PortInfo.LINK_SPEED_EXT_ACTIVE, 0)
          .withSpeed(LinkSpeed.SDR);
    }
    try (Managed sm = Managed.start(fabric, cache, ONLY_TRAPS).awaitUp()) {
      assertOnlyBadLink(sm, Use.DRAINED, LinkFault.SLOW, LinkFault.NARROW);
      assertThat(sm.warnings).singleElement().asString().contains("\"L1\"", "1x SDR, not 4x EDR");
      assertThat(lidsBy("L1", 5)).isZero();

      sm.after(() -> fabric.cut(fabric.port("L1", 6)));
      assertConnected(fabric);
    }
  }

  @Test
  void aLinkThatRetrainsAtHalfSpeedIsNamedAndGetsHalfAShare() throws Exception {
    try (Managed sm = Managed.start(fabric, cache, ONLY_TRAPS).awaitUp()) {
      assertThat(lidsBy("L1", 5)).isEqualTo(6);
      sm.after(
          () ->
              fabric.link(
                  fabric.port("L1", 5).withSpeed(LinkSpeed.DDR),
                  fabric.port("S0", 2).withSpeed(LinkSpeed.DDR)));
      assertOnlyBadLink(sm, Use.IN_USE, LinkFault.SLOW);
      assertThat(lidsBy("L1", 5)).isEqualTo(4);
      assertConnected(fabric);
    }
  }

  @Test
  void anOldAdapterThatRunsAsFastAsItCanHasNoFault() throws Exception {
    fabric
        .port("H5", 1)
        .with(PortInfo.LINK_SPEED_SUPPORTED, 1)
        .withSpeed(LinkSpeed.SDR)
        .peer()
        .withSpeed(LinkSpeed.SDR);
    assertThat(Managed.once(fabric, cache)).isEmpty();
  }

  @Test
  void aFlappingLinkIsDrainedAndThenMovesNoRouteUntilTheOperatorRestoresIt() throws Exception {
    try (Managed sm = Managed.start(fabric, cache, ONLY_TRAPS).awaitUp()) {
      Runnable flap =
          () -> {
            sm.after(() -> fabric.cut(fabric.port("L1", 6)));
            sm.after(() -> fabric.link(fabric.port("L1", 6), fabric.port("S1", 2)));
            sm.awaitUp();
          };
      IntStream.range(0, 4).forEach(_ -> flap.run());
      assertOnlyBadLink(sm, Use.DRAINED, LinkFault.FLAPPING);
      int blocks = fabric.sets(SmpFields.LINEAR_FORWARDING_TABLE);
      flap.run();
      assertThat(fabric.sets(SmpFields.LINEAR_FORWARDING_TABLE)).isEqualTo(blocks);
      assertThat(lidsBy("L1", 6)).isZero();

      assertThat(sm.ask(Kind.UNDO_DRAIN, "S1:2").success()).isTrue();
      assertThat(sm.badLinks()).isEmpty();
      assertThat(lidsBy("L1", 6)).isEqualTo(6);
    }
  }

  @Test
  void aLinkThatCountsErrorsIsDrainedAndAFullCounterIsCleared() throws Exception {
    fabric.port("L3", 5).count(PmaFields.SYMBOL_ERRORS, 0xFFFF);
    try (Managed sm = Managed.start(fabric, cache, "sweep_interval 1").awaitUp()) {
      eventually(() -> assertThat(sm.status().health().counters().ports()).isEqualTo(48));
      assertThat(sm.badLinks()).as("old errors mean nothing").isEmpty();
      fabric.port("L0", 5).count(PmaFields.XMIT_DISCARDS, 900);
      fabric.port("L3", 5).count(PmaFields.SYMBOL_ERRORS, 500);

      assertOnlyBadLink(sm, Use.DRAINED, LinkFault.ERRING);
      assertThat(lidsBy("L3", 5)).isZero();
      eventually(
          () ->
              assertThat(sm.status().health().counters().errors())
                  .containsEntry(ErrorCounter.SYMBOL_ERRORS, 500L)
                  .containsEntry(ErrorCounter.XMIT_DISCARDS, 900L));
    }
  }

  @Test
  void theErrorsOfALinkThatWentDownAndTrainedOnceDoNotDrainIt() throws Exception {
    try (Managed sm = Managed.start(fabric, cache, "sweep_interval 1").awaitUp()) {
      eventually(() -> assertThat(sm.status().health().counters().ports()).isEqualTo(48));
      synchronized (fabric) {
        fabric.port("L3", 5).count(PmaFields.LINK_DOWNED, 1);
        fabric.port("L3", 5).count(PmaFields.SYMBOL_ERRORS, 500);
      }
      eventually(
          () ->
              assertThat(sm.status().health().counters().errors())
                  .containsEntry(ErrorCounter.SYMBOL_ERRORS, 500L));
      assertThat(sm.awaitUp().badLinks()).isEmpty();

      fabric.port("L3", 5).count(PmaFields.SYMBOL_ERRORS, 500);
      assertOnlyBadLink(sm, Use.DRAINED, LinkFault.ERRING);
    }
  }

  @Test
  void aSpineThatIsDrainedByHandStaysSoAfterARestartAndCanBeTakenOutWithNoRouteLost()
      throws Exception {
    try (Managed sm = Managed.start(fabric, cache, ONLY_TRAPS).awaitUp()) {
      assertThat(sm.ask(Kind.DRAIN, "S0").lines())
          .filteredOn(line -> line.endsWith(": drained by hand"))
          .hasSize(4);
      assertThat(sm.ask(Kind.PLAN_AND_DRAW).drawing())
          .filteredOn(line -> line.contains("drained by hand"))
          .hasSize(4);
    }
    try (Managed sm = Managed.start(fabric, cache, ONLY_TRAPS).awaitUp()) {
      assertThat(sm.ask(Kind.REROUTE).success()).isTrue();
      synchronized (fabric) {
        IntStream.rangeClosed(1, 4).forEach(port -> fabric.cut(fabric.port("S0", port)));
        assertConnected(fabric);
      }
    }
  }

  @Test
  void theDrainOfASwitchThatHasLeftIsUndoneByItsGuid() throws Exception {
    String guid = "0x%016x".formatted(fabric.node("S0").guid());
    try (Managed sm = Managed.start(fabric, cache, ONLY_TRAPS).awaitUp()) {
      assertThat(sm.ask(Kind.DRAIN, "S0").success()).isTrue();
      assertThat(sm.ask(Kind.DRAIN, "S0:2").success()).isTrue();
      IntStream.rangeClosed(1, 4).forEach(port -> fabric.cut(fabric.port("S0", port)));
      eventually(() -> assertThat(sm.status().topology().switches()).isEqualTo(5));

      assertThatThrownBy(() -> sm.ask(Kind.UNDO_DRAIN, "S0"))
          .hasMessageEndingWith("not in the subnet: %s, %s:2)", guid, guid);
      assertThat(sm.ask(Kind.UNDO_DRAIN, guid + ":2").success()).isTrue();
      assertThat(cache.resolve("verbena-drained")).hasContent(guid + " 0");
      assertThat(sm.ask(Kind.UNDO_DRAIN, guid).success()).isTrue();
      assertThat(cache.resolve("verbena-drained")).isEmptyFile();
    }
  }

  @Test
  void theLastWayToAHostIsNotDrained() throws Exception {
    try (Managed sm = Managed.start(fabric, cache, ONLY_TRAPS).awaitUp()) {
      assertThat(sm.ask(Kind.DRAIN, "L1:5").success()).isTrue();
      for (String last : List.of("L1:6", "S1", "L2", "L2:1", "H7")) {
        assertThatThrownBy(() -> sm.ask(Kind.DRAIN, last)).hasMessageContaining("last way");
      }
      assertThatThrownBy(() -> sm.ask(Kind.DRAIN, "L1:9"))
          .hasMessageContaining("no cable in port 9");
      assertOnlyBadLink(sm, Use.DRAINED);

      sm.after(() -> fabric.cut(fabric.port("L1", 6)));
      assertOnlyBadLink(sm, Use.NEEDED);
      assertConnected(fabric);
    }
  }
}
