package io.verbena.sm.manager;

import static io.verbena.sm.manager.Managed.assertConnected;
import static io.verbena.sm.manager.Managed.hosts;
import static io.verbena.sm.manager.Managed.once;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import io.verbena.packet.mad.Mad;
import io.verbena.packet.mad.SmpFields;
import io.verbena.packet.mad.SmpFields.NodeInfo;
import io.verbena.packet.mad.SmpFields.PortInfo;
import io.verbena.packet.mad.SmpFields.SwitchInfo;
import io.verbena.sm.fake.FakeFabric;
import io.verbena.sm.fake.FakePort;
import io.verbena.sm.subnet.LinkSpeed;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What ports are set to. ibsim keeps few of these fields, so the fake fabric is the judge. */
class PortSetupTest {
  @TempDir Path cache;

  private final FakeFabric fabric = FakeFabric.fatTree(2, 2, 2);
  private final FakePort host = fabric.port("H3", 1);
  private final FakePort leaf = fabric.port("L1", 2);
  private final FakePort uplink = fabric.port("L1", 3);

  private String partitions(String text) throws IOException {
    return "partition_config_file "
        + Files.writeString(cache.resolve("partitions.conf"), text.formatted(host.guid()));
  }

  @Test
  void aLinkGetsTheMtuAndVlsThatBothEndsHave() throws IOException {
    host.with(PortInfo.MTU_CAP, 4);
    leaf.with(PortInfo.VL_CAP, 2);
    once(fabric, cache, "max_op_vls 3");
    for (FakePort end : List.of(host, leaf)) {
      assertThat(end.get(PortInfo.NEIGHBOR_MTU)).isEqualTo(4);
      assertThat(end.get(PortInfo.OPERATIONAL_VLS)).isEqualTo(2);
    }
    assertThat(uplink.get(PortInfo.NEIGHBOR_MTU)).isEqualTo(5);
    assertThat(uplink.get(PortInfo.OPERATIONAL_VLS)).isEqualTo(3);
  }

  @Test
  void timeoutsAndThePrefixFollowTheSettings() throws IOException {
    once(fabric, cache, "subnet_prefix 0xfec0000000000007", "subnet_timeout 15", "sm_sl 2");
    assertThat(host.get(PortInfo.GID_PREFIX)).isEqualTo(0xfec0000000000007L);
    assertThat(host.get(PortInfo.SUBNET_TIMEOUT)).isEqualTo(15);
    assertThat(host.get(PortInfo.MASTER_SM_SL)).isEqualTo(2);
    assertThat(leaf.get(PortInfo.HOQ_LIFE)).isEqualTo(0x10);
    assertThat(uplink.get(PortInfo.HOQ_LIFE)).isEqualTo(0x12);
    assertThat(fabric.node("S0").get(SwitchInfo.LIFE_TIME_VALUE)).isEqualTo(0x12);
  }

  @ParameterizedTest
  @EnumSource(names = {"FDR", "HDR", "NDR", "XDR"})
  void everySpeedThatAPortSupportsIsEnabled(LinkSpeed speed) throws IOException {
    leaf.withSpeed(speed);
    host.withSpeed(speed).with(PortInfo.LINK_SPEED_EXT_ENABLED, 1);
    assertThat(once(fabric, cache)).isEmpty();
    assertThat(host.get(PortInfo.LINK_SPEED_EXT_ENABLED))
        .isEqualTo(host.get(PortInfo.LINK_SPEED_EXT_SUPPORTED));
    assertThat(host.get(PortInfo.LINK_SPEED_EXT_ENABLED_2))
        .isEqualTo(host.get(PortInfo.LINK_SPEED_EXT_SUPPORTED_2));
    assertConnected(fabric);
  }

  @Test
  void anEnhancedPort0IsActivated() throws IOException {
    fabric.node("S0").with(SwitchInfo.ENHANCED_PORT_0, 1);
    FakePort port = fabric.port("S0", 0).with(PortInfo.PORT_STATE, PortInfo.INIT);
    assertThat(once(fabric, cache)).isEmpty();
    assertThat(port.state()).isEqualTo(PortInfo.ACTIVE);
  }

  @Test
  void eachNewMasterHasClientsRegisterOnce() throws Exception {
    once(fabric, cache);
    try (Managed sm = Managed.start(fabric, cache).awaitUp()) {
      sm.reload();
    }
    once(fabric, cache, "no_clients_rereg TRUE");
    assertThat(hosts(fabric)).allMatch(port -> port.reregistrations() == 2);
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 1, 2})
  void anMKeyCanBeChangedByRestartAndByReload(int level) throws Exception {
    String protection = "m_key_protection_level " + level;
    assertThat(once(fabric, cache, "m_key 0x11", protection, "m_key_lease_period 60")).isEmpty();
    assertThat(host.get(PortInfo.M_KEY_PROTECT_BITS)).isEqualTo(level);
    assertThat(host.get(PortInfo.M_KEY_LEASE_PERIOD)).isEqualTo(60);
    assertThat(Files.getPosixFilePermissions(cache.resolve("guid2mkey")))
        .isEqualTo(PosixFilePermissions.fromString("rw-------"));
    try (Managed sm = Managed.start(fabric, cache, "m_key 0x22", protection).awaitUp()) {
      assertThat(List.of(host, fabric.port("S1", 0))).allMatch(p -> p.get(PortInfo.M_KEY) == 0x22);
      sm.reload();
      assertThat(List.of(host, fabric.port("S1", 0))).allMatch(p -> p.get(PortInfo.M_KEY) == 0);
      assertThat(sm.warnings).isEmpty();
    }
  }

  @Test
  void anMKeyIsOnDiskBeforeAnyPortHasIt() throws IOException {
    AtomicInteger early = new AtomicInteger();
    fabric.lose(
        smp ->
            Mad.METHOD.get(smp) == Mad.METHOD_SET
                && Mad.ATTRIBUTE_ID.get(smp) == SmpFields.PORT_INFO
                && Files.notExists(cache.resolve("guid2mkey"))
                && early.incrementAndGet() < 0);
    once(fabric, cache, "m_key 0x11");
    assertThat(early).hasValue(0);
    assertThat(host.get(PortInfo.M_KEY)).isEqualTo(0x11);
  }

  @Test
  void lightSweepsRenewEveryLease() throws Exception {
    try (Managed _ =
        Managed.start(fabric, cache, "m_key 1", "m_key_lease_period 5", "sweep_interval 1")
            .awaitUp()) {
      AtomicInteger toFarHosts = new AtomicInteger();
      fabric.lose(smp -> SmpFields.HOP_COUNT.get(smp) == 4 && toFarHosts.incrementAndGet() < 0);
      // The second look after the start accounts for 4 at most.
      Managed.eventually(() -> assertThat(toFarHosts).hasValueGreaterThan(4));
    }
  }

  @Test
  void aPortWithAStrangersMKeyIsNamed() throws IOException {
    host.with(PortInfo.M_KEY, 5).with(PortInfo.M_KEY_PROTECT_BITS, 1);
    assertThat(once(fabric, cache)).singleElement().asString().contains("\"H3\"", "PortInfo");
    assertConnected(fabric, hosts(fabric).subList(0, 3));

    fabric.port("H0", 1).with(PortInfo.M_KEY, 5).with(PortInfo.M_KEY_PROTECT_BITS, 2);
    assertThatIOException().isThrownBy(() -> once(fabric, cache)).withMessageContaining("m_key");
  }

  @Test
  void partitionsReachHostsAndTheSwitchPortsThatGuardThem() throws IOException {
    once(fabric, cache, partitions("Default=0x7fff: ALL=limited; a=0x12: 0x%x=full;"));
    assertThat(host.pkeys()).containsExactly(0x7fff, 0x8012);
    assertThat(leaf.pkeys()).containsExactly(0x7fff, 0x8012);
    assertThat(fabric.port("H1", 1).pkeys()).containsExactly(0x7fff);
    assertThat(fabric.port("H0", 1).pkeys()).containsExactly(0xffff);
    assertThat(leaf.get(PortInfo.PARTITION_ENFORCEMENT_INBOUND)).isOne();
    assertThat(leaf.get(PortInfo.PARTITION_ENFORCEMENT_OUTBOUND)).isOne();
    assertThat(uplink.get(PortInfo.PARTITION_ENFORCEMENT_INBOUND)).isZero();

    once(fabric, cache);
    assertThat(leaf.pkeys()).containsExactly(0xffff);

    once(fabric, cache, "part_enforce off");
    assertThat(host.pkeys()).containsExactly(0xffff);
    assertThat(leaf.get(PortInfo.PARTITION_ENFORCEMENT_INBOUND)).isZero();
  }

  @Test
  void aPKeyKeepsItsIndexWhenOthersComeAndGo() throws IOException {
    once(fabric, cache, partitions("a=0x11: ALL=full; b=0x12: ALL=full; c=0x13: ALL=full;"));
    once(fabric, cache, partitions("c=0x13: ALL=limited; d=0x14: ALL=full;"));
    assertThat(host.pkeys()).containsExactly(0x7fff, 0x8014, 0, 0x0013);
  }

  @Test
  void aTableThatIsTooSmallIsNamed() throws IOException {
    fabric.node("H3").with(NodeInfo.PARTITION_CAP, 2);
    assertThat(once(fabric, cache, partitions("a=0x11: ALL=full; b=0x12: ALL=full;")))
        .singleElement()
        .asString()
        .contains("\"H3\"", "room for 2 of its 3 P_Keys");
    assertConnected(fabric);
  }

  @Test
  void qosTablesAreSetOnlyOnRequest() throws IOException {
    once(fabric, cache);
    assertThat(fabric.sets(SmpFields.SL_TO_VL_TABLE) + fabric.sets(SmpFields.VL_ARBITRATION_TABLE))
        .isZero();
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 1})
  void qosTablesFoldOntoTheVlsOfEachLink(int optimized) throws IOException {
    fabric.node("L1").with(SwitchInfo.OPTIMIZED_SL_TO_VL, optimized);
    host.with(PortInfo.VL_CAP, 2);
    List<String> warnings =
        once(
            fabric,
            cache,
            "qos TRUE",
            "qos_sl2vl 0,1,2,3,15",
            "qos_vlarb_low 0:10,3:20",
            "qos_ca_vlarb_high 1:7",
            "qos_swe_high_limit 6");
    assertThat(warnings).isEmpty();
    assertThat(List.of(host.vl(0, 1), host.vl(0, 2), host.vl(0, 4))).containsExactly(1, 0, 15);
    assertThat(List.of(leaf.vl(4, 3), uplink.vl(0, 3), uplink.vl(2, 3))).containsExactly(1, 3, 3);
    assertThat(uplink.vlArbitration(1)).startsWith(0, 10, 3, 20, 0, 0);
    assertThat(leaf.vlArbitration(1)).startsWith(0, 10, 1, 20);
    assertThat(host.vlArbitration(3)).startsWith(1, 7, 0, 0);
    assertThat(uplink.get(PortInfo.VL_HIGH_LIMIT)).isEqualTo(6);
  }

  @Test
  void portsWithExtendedSpeedsAreLastReadWithBit31() throws IOException {
    host.withSpeed(LinkSpeed.NDR);
    leaf.withSpeed(LinkSpeed.NDR);
    Map<String, Integer> lastModifiers = new ConcurrentHashMap<>();
    fabric.lose(
        smp -> {
          if (Mad.METHOD.get(smp) == Mad.METHOD_GET
              && Mad.ATTRIBUTE_ID.get(smp) == SmpFields.PORT_INFO) {
            int modifier = Mad.ATTRIBUTE_MODIFIER.get(smp);
            lastModifiers.put(
                Arrays.toString(SmpFields.INITIAL_PATH.getBytes(smp)) + (modifier & 0xFF),
                modifier);
          }
          return false;
        });
    once(fabric, cache);
    // The host, and ports 0 to 4 of its leaf.
    assertThat(lastModifiers.values()).filteredOn(modifier -> modifier < 0).hasSize(6);
  }

  @Test
  void qosMaxVlsLimitsNoLinkAsInOpenSm() throws IOException {
    once(fabric, cache, "qos TRUE", "qos_max_vls 2");
    assertThat(host.get(PortInfo.OPERATIONAL_VLS)).isEqualTo(4);
  }

  @Test
  void anInactiveManagerSetsNothing() {
    assertThatIOException()
        .isThrownBy(() -> once(fabric, cache, "sm_inactive TRUE"))
        .withMessageContaining("nothing was set");
    assertThat(fabric.sets(SmpFields.PORT_INFO)).isZero();
  }
}
