package io.verbena.sm.manager;

import static io.verbena.sm.manager.Managed.assertConnected;
import static io.verbena.sm.manager.Managed.hosts;
import static io.verbena.sm.manager.Managed.once;
import static org.assertj.core.api.Assertions.assertThat;

import io.verbena.packet.mad.SmpFields.PortInfo;
import io.verbena.packet.mad.SmpFields.SwitchInfo;
import io.verbena.sm.fake.FakeFabric;
import io.verbena.sm.fake.FakePort;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class LidTest {
  @TempDir Path cache;

  /** Four switches and six hosts. */
  private final FakeFabric fabric = FakeFabric.fatTree(2, 2, 3);

  private static List<Integer> lids(FakeFabric fabric) {
    return hosts(fabric).stream().map(FakePort::lid).toList();
  }

  private void book(FakePort port, int lid) throws IOException {
    Files.writeString(cache.resolve("guid2lid"), "0x%x %d %d%n".formatted(port.guid(), lid, lid));
  }

  @Test
  void lidsOutliveAPowerCutWhicheverHostIsThenTheManager() throws IOException {
    once(fabric, cache);
    FakeFabric restarted = FakeFabric.fatTree(2, 2, 3);
    once(restarted, restarted.port("H5", 1), cache);
    assertThat(lids(restarted)).isEqualTo(lids(fabric));
  }

  @Test
  void lidsOutliveTheLossOfTheFile(@TempDir Path empty) throws IOException {
    once(fabric, cache);
    List<Integer> before = lids(fabric);
    once(fabric, fabric.port("H5", 1), empty);
    assertThat(lids(fabric)).isEqualTo(before);
  }

  @Test
  void theFileOutranksWhatAPortHolds() throws IOException {
    once(fabric, cache);
    book(fabric.port("H4", 1), 700);
    once(fabric, cache);
    assertThat(fabric.port("H4", 1).lid()).isEqualTo(700);
    assertConnected(fabric);
  }

  @Test
  void ofTwoPortsThatHoldOneLidOneKeepsIt() throws IOException {
    fabric.port("H1", 1).with(PortInfo.LID, 40);
    fabric.port("H4", 1).with(PortInfo.LID, 40);
    fabric.port("H5", 1).with(PortInfo.LID, 0xC001);
    once(fabric, cache);
    assertThat(lids(fabric)).containsOnlyOnce(40).allMatch(lid -> lid <= 40);
    assertConnected(fabric);
  }

  @Test
  void reassignLidsIgnoresTheFileAndThePorts() throws IOException {
    book(fabric.port("H4", 1), 700);
    fabric.port("H1", 1).with(PortInfo.LID, 40);
    once(fabric, cache, "reassign_lids TRUE");
    assertThat(lids(fabric)).allMatch(lid -> lid <= 10);
  }

  @Test
  void theLidOfAPortThatIsAwayIsKeptUntilThereIsNoOther() throws IOException {
    FakePort away = fabric.addAdapter("away", 1).port(1);
    book(away, 7);
    once(fabric, cache);
    assertThat(lids(fabric)).doesNotContain(7);

    FakeFabric tight = FakeFabric.fatTree(2, 2, 3);
    tight.node("S0").with(SwitchInfo.LINEAR_FDB_CAP, 11);
    assertThat(once(tight, cache)).isEmpty();
    assertThat(lids(tight)).contains(7);
    assertThat(cache.resolve("guid2lid")).content().doesNotContain("%016x".formatted(away.guid()));
  }

  @Test
  void anLmcGivesAlignedRangesThatAreAllRouted() throws Exception {
    try (Managed sm = Managed.start(fabric, cache).awaitUp()) {
      sm.reload("lmc 3");
      for (FakePort host : hosts(fabric)) {
        assertThat(host.lid() % 8).isZero();
        assertThat(fabric.reaches(fabric.port("H3", 1), host.lid() + 7)).isTrue();
        assertThat(host.get(PortInfo.MASTER_SM_LID)).isEqualTo(fabric.port("H0", 1).lid());
      }
      assertThat(fabric.port("L0", 0).get(PortInfo.LMC)).isZero();
      assertConnected(fabric);
    }
  }

  @Test
  void hostsForWhichNoLidIsLeftAreNamedAndStayDown() throws IOException {
    fabric.node("S1").with(SwitchInfo.LINEAR_FDB_CAP, 9);
    assertThat(once(fabric, cache))
        .satisfiesExactly(
            first -> assertThat(first).startsWith("Out of LIDs: \"H4\""),
            second -> assertThat(second).startsWith("Out of LIDs: \"H5\""));
    assertConnected(fabric, hosts(fabric).subList(0, 4));
    assertThat(fabric.port("H5", 1).state()).isEqualTo(PortInfo.INIT);
  }

  @Test
  void aCacheThatCannotBeWrittenIsOnlyAWarningAndIsTriedAgain() throws Exception {
    Path obstacle = Files.createDirectories(cache.resolve("guid2lid.new/in-the-way"));
    try (Managed sm = Managed.start(fabric, cache).awaitUp()) {
      assertThat(sm.warnings).singleElement().asString().contains("guid2lid: cannot write");
      assertConnected(fabric);
      Files.delete(obstacle);
      sm.reload();
      assertThat(cache.resolve("guid2lid")).isNotEmptyFile();
    }
  }
}
