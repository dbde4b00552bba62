package io.verbena.sm.manager;

import static io.verbena.sm.manager.Managed.assertConnected;
import static io.verbena.sm.manager.Managed.eventually;
import static io.verbena.sm.manager.Managed.hosts;
import static io.verbena.sm.manager.Managed.once;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import io.verbena.packet.mad.SmpFields.NodeInfo;
import io.verbena.packet.mad.SmpFields.PortInfo;
import io.verbena.sm.fake.FakeFabric;
import io.verbena.sm.fake.FakeNode;
import io.verbena.sm.fake.FakePort;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class DiscoveryTest {
  @TempDir Path cache;

  /** Two switches with two hosts each, and ports 4 to 8 free. */
  private static FakeFabric pair() {
    FakeFabric fabric = new FakeFabric();
    for (int i = 0; i < 2; i++) {
      FakeNode leaf = fabric.addSwitch("L" + i, 8);
      fabric.link(fabric.addAdapter("H" + 2 * i, 1).port(1), leaf.port(1));
      fabric.link(fabric.addAdapter("H" + (2 * i + 1), 1).port(1), leaf.port(2));
    }
    fabric.link(fabric.port("L0", 3), fabric.port("L1", 3));
    return fabric;
  }

  @Test
  void aFatTreeComesUpWithNoSmpRefused() throws IOException {
    FakeFabric fabric = FakeFabric.fatTree(4, 2, 3);
    assertThat(once(fabric, cache)).isEmpty();
    assertConnected(fabric);
    assertThat(fabric.refusals()).isZero();
  }

  @Test
  void switchesOf254PortsAreFilled() throws IOException {
    FakeFabric fabric = FakeFabric.fatTree(2, 2, 252);
    assertThat(once(fabric, cache)).isEmpty();
    assertThat(fabric.port("L1", 254).state()).isEqualTo(PortInfo.ACTIVE);
    assertThat(hosts(fabric))
        .hasSize(504)
        .allMatch(host -> fabric.reaches(fabric.port("H503", 1), host.lid()));
  }

  @Test
  void twoAdaptersNeedNoSwitch() throws IOException {
    FakeFabric fabric = new FakeFabric();
    fabric.link(fabric.addAdapter("H0", 2).port(1), fabric.addAdapter("H1", 2).port(2));
    assertThat(once(fabric, cache)).isEmpty();
    assertConnected(fabric);
  }

  @Test
  void bothPortsOfAnAdapterComeUpAndOursToo() throws IOException {
    FakeFabric fabric = pair();
    FakeNode dual = fabric.addAdapter("dual", 2);
    fabric.link(dual.port(1), fabric.port("L0", 4));
    fabric.link(dual.port(2), fabric.port("L1", 4));
    assertThat(once(fabric, dual.port(2), cache)).isEmpty();
    assertConnected(fabric);
  }

  @Test
  void theManagerMayRunOnASwitch() throws IOException {
    FakeFabric fabric = FakeFabric.fatTree(3, 2, 2);
    assertThat(once(fabric, fabric.port("S1", 0), cache)).isEmpty();
    assertConnected(fabric);
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 2, 3})
  void aThirdOfAllSmpsMayBeLost(int seed) throws IOException {
    FakeFabric fabric = FakeFabric.fatTree(6, 3, 4);
    Random random = new Random(seed);
    fabric.lose(_ -> random.nextInt(3) == 0);
    assertThat(once(fabric, cache)).isEmpty();
    assertConnected(fabric);
  }

  @Test
  void anAdapterWithADuplicateGuidIsNamedAndLeftOut() throws IOException {
    FakeFabric fabric = pair();
    List<FakePort> good = hosts(fabric);
    FakeNode twin = fabric.addAdapter("twin", 1).withGuid(fabric.node("H1").guid());
    fabric.link(twin.port(1), fabric.port("L1", 4));
    assertThat(once(fabric, cache))
        .singleElement()
        .asString()
        .contains("Duplicate GUID 0x%016x".formatted(twin.guid()), "\"twin\"", "port 4", "\"H1\"");
    assertConnected(fabric, good);
    assertThat(twin.port(1).state()).isEqualTo(PortInfo.INIT);
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 3, 7})
  void aSwitchWithADuplicateGuidIsNamedWhicheverPortItIsMetBy(int port) throws IOException {
    FakeFabric fabric = pair();
    FakeNode twin = fabric.addSwitch("twin", 8).withGuid(fabric.node("L1").guid());
    fabric.link(twin.port(port), fabric.port("L0", 4));
    assertThat(once(fabric, cache))
        .singleElement()
        .asString()
        .contains("Duplicate GUID", "\"twin\"", "\"L1\"");
    assertConnected(fabric);
    assertThat(twin.port(port).state()).isEqualTo(PortInfo.INIT);
  }

  @Test
  void aNewcomerCannotTakeTheGuidOfANodeThatIsFartherAway() throws Exception {
    FakeFabric fabric = pair();
    List<FakePort> good = hosts(fabric);
    try (Managed sm = Managed.start(fabric, cache).awaitUp()) {
      FakeNode twin = fabric.addAdapter("twin", 1).withGuid(fabric.node("H3").guid());
      fabric.link(twin.port(1), fabric.port("L0", 4));
      eventually(() -> assertThat(sm.warnings).singleElement().asString().contains("\"twin\""));
      assertConnected(fabric, good);
    }
  }

  @Test
  void aLoopBackCableIsNamedAndNotUsed() throws IOException {
    FakeFabric fabric = pair();
    fabric.link(fabric.port("L1", 5), fabric.port("L1", 6));
    fabric.link(fabric.port("L0", 7), fabric.port("L0", 7));
    assertThat(once(fabric, cache))
        .satisfiesExactly(
            plug -> assertThat(plug).contains("loop-back", "ports 7 and 7 of \"L0\""),
            cable -> assertThat(cable).contains("loop-back", "ports 5 and 6 of \"L1\""));
    assertConnected(fabric);
    assertThat(fabric.port("L1", 5).state()).isEqualTo(PortInfo.INIT);
  }

  @Test
  void aSilentNodeIsNamedOnceAndComesUpWhenItAnswers() throws Exception {
    FakeFabric fabric = pair();
    fabric.node("H3").setSilent(true);
    try (Managed sm = Managed.start(fabric, cache, "sweep_interval 1").awaitUp()) {
      assertConnected(fabric, hosts(fabric).subList(0, 3));
      assertThat(sm.infos.getLast()).endsWith("with 1 problem");
      sm.after(() -> fabric.node("H3").setSilent(false));
      assertConnected(fabric);
      assertThat(sm.warnings)
          .singleElement()
          .asString()
          .containsSubsequence("behind \"L1\"", "port 2 does not answer");
    }
  }

  @Test
  void aSwitchThatFallsSilentIsNamedAndRoutedAround() throws Exception {
    FakeFabric fabric = FakeFabric.fatTree(3, 2, 2);
    try (Managed sm = Managed.start(fabric, cache, "sweep_interval 1").awaitUp()) {
      sm.after(() -> fabric.node("S0").setSilent(true));
      assertThat(sm.warnings).anyMatch(line -> line.matches("\"S0\" .* does not answer .*"));
      assertConnected(fabric);
      assertThat(hosts(fabric)).noneMatch(host -> fabric.node("L1").forward(host.lid()) == 3);
    }
  }

  @Test
  void aNodeInfoThatCannotBeIsLeftOut() throws IOException {
    FakeFabric fabric = pair();
    fabric.node("H3").with(NodeInfo.NODE_TYPE, 9);
    assertThat(once(fabric, cache)).singleElement().asString().contains("cannot be");
    assertConnected(fabric, hosts(fabric).subList(0, 3));
  }

  @Test
  void whatIsBeyond63HopsIsNamed() throws IOException {
    FakeFabric fabric = new FakeFabric();
    FakePort end = fabric.addAdapter("H0", 1).port(1);
    for (int i = 1; i <= 64; i++) {
      FakeNode next = fabric.addSwitch("S" + i, 2);
      fabric.link(end, next.port(1));
      end = next.port(2);
    }
    assertThat(once(fabric, cache)).singleElement().asString().contains("\"S63\"", "63 hops");
    assertThat(fabric.port("S63", 1).state()).isEqualTo(PortInfo.ACTIVE);
  }

  @Test
  void aDescriptionCannotForgeALogLine() throws IOException {
    FakeFabric fabric = pair();
    FakeNode odd = fabric.addSwitch("a\nSUBNET UP\033[2J", 4);
    fabric.link(odd.port(1), fabric.port("L0", 4));
    fabric.link(odd.port(2), odd.port(3));
    assertThat(once(fabric, cache)).singleElement().asString().contains("\"a?SUBNET UP?[2J\"");
  }

  @Test
  void aPortWithNoLinkFailsOneSweepButADaemonWaits() throws Exception {
    FakeFabric fabric = pair();
    fabric.cut(fabric.port("H0", 1));
    assertThatIOException().isThrownBy(() -> once(fabric, cache)).withMessageContaining("no link");
    try (Managed sm = Managed.start(fabric, cache)) {
      eventually(() -> assertThat(sm.warnings).singleElement().asString().contains("no link"));
      sm.after(() -> fabric.link(fabric.port("H0", 1), fabric.port("L0", 1)));
      assertConnected(fabric);
    }
  }
}
