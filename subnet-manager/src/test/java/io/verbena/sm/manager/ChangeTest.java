package io.verbena.sm.manager;

import static io.verbena.sm.manager.Managed.assertConnected;
import static io.verbena.sm.manager.Managed.eventually;
import static io.verbena.sm.manager.Managed.hosts;
import static org.assertj.core.api.Assertions.assertThat;

import io.verbena.packet.mad.Mad;
import io.verbena.packet.mad.SmpFields;
import io.verbena.packet.mad.SmpFields.Notice;
import io.verbena.packet.mad.SmpFields.PortInfo;
import io.verbena.packet.mad.SmpFields.SwitchInfo;
import io.verbena.sm.fake.FakeFabric;
import io.verbena.sm.fake.FakeNode;
import io.verbena.sm.fake.FakePort;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What a running subnet manager does when the fabric changes under it. */
class ChangeTest {
  private static final String ONLY_TRAPS = "sweep_interval 0";

  @TempDir Path cache;

  /** Leaves have hosts on ports 1 to 3, and spines on 4 to 6. */
  private final FakeFabric fabric = FakeFabric.fatTree(6, 3, 3);

  private final Set<String> swappedUplinks = new HashSet<>();

  /** Starts, and waits for the second look that follows the first sweep. */
  private Managed settled(String... settings) throws Exception {
    Managed sm = Managed.start(fabric, cache, settings).awaitUp();
    eventually(
        () ->
            assertThat(fabric.nodes())
                .noneMatch(node -> node.isSwitch() && node.get(SwitchInfo.PORT_STATE_CHANGE) == 1));
    sm.reload(settings);
    return sm;
  }

  @Test
  void aCutLinkCostsOnlyItsTwoSwitchesPortsAndNoDiscovery() throws Exception {
    try (Managed sm = settled(ONLY_TRAPS)) {
      int nodeInfos = fabric.gets(SmpFields.NODE_INFO);
      int portInfos = fabric.gets(SmpFields.PORT_INFO);
      int portSets = fabric.sets(SmpFields.PORT_INFO);
      sm.after(() -> fabric.cut(fabric.port("L3", 5)));
      assertConnected(fabric);
      assertThat(fabric.gets(SmpFields.NODE_INFO)).isEqualTo(nodeInfos);
      assertThat(fabric.gets(SmpFields.PORT_INFO) - portInfos).isLessThan(25);
      assertThat(fabric.sets(SmpFields.PORT_INFO)).isEqualTo(portSets);
      assertThat(sm.infos).anyMatch(line -> line.matches("Link down: \"S1\".* 4 to \"L3\".* 5"));
      assertThat(sm.warnings).isEmpty();
    }
  }

  @Test
  void aReloadThatChangesNothingSetsNothing() throws Exception {
    try (Managed sm = settled(ONLY_TRAPS)) {
      sm.after(() -> fabric.cut(fabric.port("L1", 4)));
      sm.after(() -> fabric.cut(fabric.port("L3", 5)));
      int blocks = fabric.sets(SmpFields.LINEAR_FORWARDING_TABLE);
      sm.reload(ONLY_TRAPS);
      assertThat(fabric.sets(SmpFields.LINEAR_FORWARDING_TABLE)).isEqualTo(blocks);
      AtomicInteger sets = new AtomicInteger();
      fabric.lose(mad -> Mad.METHOD.get(mad) == Mad.METHOD_SET && sets.incrementAndGet() < 0);
      sm.reload(ONLY_TRAPS);
      assertThat(sets).hasValue(0);
    }
  }

  @Test
  void aPeriodicSweepFindsWhatNoTrapTold() throws Exception {
    try (Managed sm = settled("sweep_interval 1", "sweep_on_trap FALSE")) {
      sm.after(() -> fabric.cut(fabric.port("L0", 4)));
      assertConnected(fabric);
    }
  }

  @Test
  void aTrapFromBeyondACutIsEnough() throws Exception {
    // Now traps come in by S1, while directed routes go out by S0.
    swap(fabric.port("L0", 1), fabric.port("L0", 2));
    try (Managed sm = settled(ONLY_TRAPS)) {
      fabric.port("S0", 0).with(PortInfo.MASTER_SM_LID, 0);
      sm.after(() -> fabric.cut(fabric.port("L3", 4)));
      assertConnected(fabric);
      assertThat(sm.warnings).isEmpty();
    }
  }

  /** The routes to most nodes leave by that port, in discovery and in each later step. */
  @ParameterizedTest
  @ValueSource(ints = {20, 60, 150, 250, 350, 450})
  void aLinkThatIsCutInTheFirstSweepLeavesNobodyOut(int smpsBefore) throws Exception {
    AtomicInteger smps = new AtomicInteger();
    fabric.lose(
        _ -> {
          if (smps.incrementAndGet() == smpsBefore) {
            fabric.cut(fabric.port("L0", 4));
          }
          return false;
        });
    try (Managed sm = Managed.start(fabric, cache, ONLY_TRAPS).awaitUp()) {
      assertThat(fabric.port("L0", 4).peer()).isNull();
      eventually(() -> assertConnected(fabric));
      assertThat(sm.warnings).isEmpty();
    }
  }

  /** No node falls silent here: only probes and reads of switch ports do. */
  @Test
  void aLinkThatIsCutJustBeforeTheFarHostsAreProbedLeavesNobodyOut() throws Exception {
    try (Managed sm = settled(ONLY_TRAPS)) {
      FakePort uplink = fabric.port("L0", 4);
      fabric.lose(
          mad -> {
            boolean farProbe =
                Mad.ATTRIBUTE_ID.get(mad) == SmpFields.NODE_INFO
                    && SmpFields.HOP_COUNT.get(mad) == 4;
            if (farProbe && uplink.peer() != null) {
              fabric.cut(uplink);
            }
            return false;
          });
      sm.reload(ONLY_TRAPS);
      assertThat(uplink.peer()).isNull();
      assertThat(sm.warnings).isEmpty();
      eventually(() -> assertConnected(fabric));
    }
  }

  @Test
  void aHostThatMovesKeepsItsLid() throws Exception {
    try (Managed sm = settled(ONLY_TRAPS)) {
      FakePort one = fabric.port("H4", 1);
      FakePort other = fabric.port("H17", 1);
      List<Integer> lids = List.of(one.lid(), other.lid());
      synchronized (fabric) {
        fabric.cut(one);
        fabric.cut(other);
        fabric.link(one, fabric.port("L5", 3));
        fabric.link(other, fabric.port("L1", 2));
      }
      eventually(() -> assertConnected(fabric));
      assertThat(List.of(one.lid(), other.lid())).isEqualTo(lids);
      assertThat(sm.warnings).isEmpty();
    }
  }

  @Test
  void aSwitchThatRestartsBetweenSweepsGetsItsTablesAgain() throws Exception {
    try (Managed sm = settled(ONLY_TRAPS)) {
      FakeNode spine = fabric.node("S1");
      int lid = spine.port(0).lid();
      int blocks = fabric.sets(SmpFields.LINEAR_FORWARDING_TABLE);
      synchronized (fabric) {
        spine.with(SwitchInfo.LINEAR_FDB_TOP, 0);
        spine.port(0).with(PortInfo.LID, 0).with(PortInfo.MASTER_SM_LID, 0);
        for (FakePort port : spine.ports().subList(1, 7)) {
          fabric.link(port, port.peer());
        }
        fabric.trap(fabric.port("L0", 0), Notice.LINK_STATE_CHANGED);
      }
      eventually(() -> assertConnected(fabric));
      assertThat(spine.port(0).lid()).isEqualTo(lid);
      assertThat(fabric.sets(SmpFields.LINEAR_FORWARDING_TABLE)).isGreaterThan(blocks);
      assertThat(sm.warnings).isEmpty();
    }
  }

  @Test
  void aFlappingLinkIsNamedOnce() throws Exception {
    try (Managed sm = settled(ONLY_TRAPS)) {
      for (int i = 0; i < 6; i++) {
        sm.after(() -> fabric.link(fabric.port("H7", 1), fabric.port("L2", 2)));
      }
      assertThat(sm.warnings).singleElement().asString().contains("\"H7\"", "\"L2\"", "flapping");
      assertConnected(fabric);
    }
  }

  @Test
  void aTrapIsRepressedAndItsWarningIsNotRepeated() throws Exception {
    try (Managed sm = settled(ONLY_TRAPS, "m_key 0x77")) {
      List<Long> keys = new CopyOnWriteArrayList<>();
      fabric.lose(
          mad ->
              Mad.METHOD.get(mad) == Mad.METHOD_TRAP_REPRESS
                  && !keys.add(SmpFields.M_KEY.getLong(mad)));
      for (int i = 0; i < 3; i++) {
        fabric.trap(fabric.port("L2", 5), Notice.LINK_INTEGRITY);
      }
      eventually(() -> assertThat(keys).containsExactly(0x77L, 0x77L, 0x77L));
      assertThat(sm.warnings).singleElement().asString().contains("\"L2\"", "errors on port 5");
    }
  }

  /** Cables are pulled, swapped and put back while sweeps run and SMPs are lost. */
  @ParameterizedTest
  @ValueSource(ints = {1, 2, 3, 4, 5, 6, 7, 8})
  void theSubnetHealsAfterAnyStormOfRecabling(int seed) throws Exception {
    Random random = new Random(seed);
    AtomicInteger storm = new AtomicInteger(40);
    Random loss = new Random(seed);
    try (Managed _ = settled("sweep_interval 1")) {
      List<FakePort> all = hosts(fabric);
      List<Integer> lids = all.stream().map(FakePort::lid).toList();
      fabric.lose(
          mad -> {
            if (loss.nextInt(25) == 0 && storm.decrementAndGet() > 0) {
              swapTwoCables(random);
            }
            return storm.get() > 0 && loss.nextInt(10) == 0;
          });
      eventually(
          () -> {
            synchronized (fabric) {
              swapTwoCables(random);
              fabric.trap(fabric.port("H0", 1), Notice.LOCAL_CHANGE);
            }
            assertThat(storm.decrementAndGet()).isNegative();
          });
      eventually(
          () -> {
            assertConnected(fabric);
            assertThat(fabric.nodes().stream().flatMap(node -> node.ports().stream()))
                .allMatch(port -> port.state() == PortInfo.ACTIVE);
            assertThat(all.stream().map(FakePort::lid)).containsExactlyElementsOf(lids);
          });
    }
  }

  /** Two hosts change places, or two uplinks of a leaf. So the fabric stays a fat tree. */
  private void swapTwoCables(Random random) {
    String leaf = "L" + random.nextInt(6);
    // A swap that is undone between two sweeps would leave nothing to find.
    if (random.nextBoolean() && swappedUplinks.add(leaf)) {
      swap(fabric.port(leaf, 4), fabric.port(leaf, 5 + random.nextInt(2)));
    } else {
      swap(
          fabric.port(leaf, 1 + random.nextInt(3)),
          fabric.port("L" + random.nextInt(6), 1 + random.nextInt(3)));
    }
  }

  private void swap(FakePort one, FakePort other) {
    FakePort first = one.peer();
    FakePort second = other.peer();
    fabric.link(one, second);
    fabric.link(other, first);
  }
}
