package io.verbena.sm.sa;

import static io.verbena.packet.mad.SaFields.McMemberRecord.FLOW_LABEL;
import static io.verbena.packet.mad.SaFields.McMemberRecord.JOIN_STATE;
import static io.verbena.packet.mad.SaFields.McMemberRecord.MGID;
import static io.verbena.packet.mad.SaFields.McMemberRecord.MLID;
import static io.verbena.packet.mad.SaFields.McMemberRecord.MTU;
import static io.verbena.packet.mad.SaFields.McMemberRecord.MTU_SELECTOR;
import static io.verbena.packet.mad.SaFields.McMemberRecord.PKEY;
import static io.verbena.packet.mad.SaFields.McMemberRecord.PORT_GID;
import static io.verbena.packet.mad.SaFields.McMemberRecord.PROXY_JOIN;
import static io.verbena.packet.mad.SaFields.McMemberRecord.QKEY;
import static io.verbena.packet.mad.SaFields.McMemberRecord.RATE;
import static io.verbena.packet.mad.SaFields.McMemberRecord.SL;
import static io.verbena.packet.mad.SaFields.McMemberRecord.TCLASS;
import static io.verbena.sm.sa.Rig.gid;
import static io.verbena.sm.sa.Rig.guid;
import static org.assertj.core.api.Assertions.assertThat;

import io.verbena.packet.mad.SaFields;
import io.verbena.packet.mad.SaFields.McMemberRecord;
import io.verbena.packet.mad.SaFields.PathRecord;
import io.verbena.packet.mad.SmpFields.PortInfo;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.List;
import java.util.function.IntFunction;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class McMemberRecordsTest {
  private static final int ID = McMemberRecord.LAYOUT.attributeId();

  static final SaGid GROUP = new SaGid(0xFF12_A01C_0000_0000L, 7);

  private static final SaGid BROADCAST = new SaGid(0xFF12_401B_FFFF_0000L, 0xFFFF_FFFFL);

  private final Rig rig = new Rig();

  static Request join(SaGid group, int host, int state) {
    return Request.set(ID).with(MGID, group).with(PORT_GID, gid(host)).with(JOIN_STATE, state);
  }

  static Request create(SaGid group, int host) {
    return join(group, host, 1)
        .with(QKEY, 0x0B1B)
        .with(PKEY, 0xFFFF)
        .with(SL, 0)
        .with(FLOW_LABEL, 0)
        .with(TCLASS, 0);
  }

  static Request leave(SaGid group, int host, int state) {
    return Request.delete(ID).with(MGID, group).with(PORT_GID, gid(host)).with(JOIN_STATE, state);
  }

  private List<Integer> mlids(int host) {
    return rig.column(host, Request.table(ID), MLID);
  }

  @Test
  void ipoibJoinsTheBroadcastGroupAndLearnsItsSettings() {
    byte[] record = rig.publish().record(1, join(BROADCAST, 1, 1).with(PKEY, 0xFFFF));
    assertThat(HexFormat.of().formatHex(record))
        .isEqualTo(
            "ff12401bffff000000000000ffffffff"
                + "fe800000000000000000000000001001"
                + "00000b1bc0008400ffff83920000000021"
                + "00000000000000");
    rig.record(1, leave(BROADCAST, 1, 1));
    assertThat(mlids(1)).containsExactly(0xC000);
    assertThat(rig.sa.groups()).isEmpty();
  }

  @Test
  void theSweepHearsOfWhoReceivesAndWhoOnlySends() {
    rig.publish().record(1, create(GROUP, 1));
    rig.record(2, join(GROUP, 2, 8));
    rig.record(3, join(GROUP, 3, 2));
    rig.record(3, join(GROUP, 3, 1));
    assertThat(rig.groupChanges).isEqualTo(3);
    MulticastTreeMembers members = rig.sa.groups().getFirst();
    assertThat(members.mlid()).isEqualTo(0xC001);
    assertThat(members.receivers()).containsExactly(guid(1), guid(3));
    assertThat(members.sendOnly()).containsExactly(guid(2));
  }

  @Test
  void joinStatesAddUpAndAGroupEndsWithItsLastFullMember() {
    rig.publish().record(1, create(GROUP, 1));
    rig.record(2, join(GROUP, 2, 2));
    assertThat(rig.column(1, join(GROUP, 1, 4), JOIN_STATE)).containsExactly(5);
    assertThat(rig.status(1, leave(GROUP, 1, 6))).isEqualTo(SaFields.REQUEST_INVALID);
    assertThat(rig.column(1, leave(GROUP, 1, 4), JOIN_STATE)).containsExactly(1);
    assertThat(rig.column(1, leave(GROUP, 1, 1), JOIN_STATE)).containsExactly(0);
    assertThat(mlids(1)).containsExactly(0xC000);
    assertThat(rig.sa.groups()).isEmpty();
  }

  @Test
  void creatingNeedsAFullMemberAndEverySetting() {
    rig.publish();
    assertThat(rig.status(1, join(GROUP, 1, 1))).isEqualTo(SaFields.INSUFFICIENT_COMPONENTS);
    assertThat(rig.status(1, create(GROUP, 1).with(JOIN_STATE, 2)))
        .isEqualTo(SaFields.REQUEST_INVALID);
    assertThat(rig.status(1, create(GROUP, 1).with(PKEY, 0x8005)))
        .isEqualTo(SaFields.REQUEST_INVALID);
    assertThat(mlids(1)).containsExactly(0xC000);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"fe12a01c00000000", "ff22a01c00000000", "ff12a01b00000000", "ff12401b80050000"})
  void anMgidThatNoClientMayMakeIsRefused(String high) {
    SaGid mgid = new SaGid(Long.parseUnsignedLong(high, 16), 1);
    assertThat(rig.publish().status(1, create(mgid, 1))).isEqualTo(SaFields.REQUEST_INVALID);
  }

  @Test
  void anIpGroupMustAgreeWithItsBroadcastGroup() {
    SaGid allNodes = new SaGid(0xFF12_601B_FFFF_0000L, 1);
    rig.publish();
    assertThat(rig.status(1, create(allNodes, 1).with(QKEY, 9)))
        .isEqualTo(SaFields.REQUEST_INVALID);
    assertThat(rig.status(1, create(allNodes, 1))).isZero();
  }

  @Test
  void theSaNamesAGroupThatHasNoMgid() {
    rig.publish();
    byte[] record =
        rig.record(1, create(SaGid.ZERO, 1).wishing(MTU_SELECTOR, ValueSelector.LESS, MTU, 5));
    assertThat(SaGid.read(record, 0)).hasToString("ff12:a01b:fe80:0000:0000:0000:0000:c001");
    assertThat(MTU.get(record)).isEqualTo(4);
    assertThat(RATE.get(record)).isEqualTo(7);
    assertThat(rig.column(1, create(SaGid.ZERO, 1), MLID)).containsExactly(0xC002);
  }

  @Test
  void aPortThatIsTooSlowForAGroupIsRefusedAndTheLogSaysWhy() {
    PortInfo.LINK_WIDTH_ACTIVE.set(rig.hosts.get(2), 1);
    PortInfo.LINK_SPEED_ACTIVE.set(rig.hosts.get(2), 1);
    PortInfo.MTU_CAP.set(rig.hosts.get(3), 3);
    rig.publish();
    assertThat(rig.status(2, join(BROADCAST, 2, 1))).isEqualTo(SaFields.REQUEST_INVALID);
    assertThat(rig.status(3, join(BROADCAST, 3, 1))).isEqualTo(SaFields.REQUEST_INVALID);
    assertThat(rig.warnings.get(0))
        .contains("host2", "ff12:401b:ffff", "runs at 2.5 Gb/s, and the group at 10 Gb/s (rate=3)");
    assertThat(rig.warnings.get(1)).contains("MTU is 1024, and the group's is 2048 (mtu=4)");
  }

  @Test
  void onlyAJoinByProxyCanBeUndoneByAnotherPort() {
    rig.publish().record(1, join(BROADCAST, 1, 1));
    assertThat(rig.column(1, join(BROADCAST, 2, 1), PROXY_JOIN)).containsExactly(1);
    assertThat(rig.status(3, leave(BROADCAST, 1, 1))).isEqualTo(SaFields.REQUEST_INVALID);
    assertThat(rig.status(3, leave(BROADCAST, 2, 1))).isZero();
  }

  @Test
  void onlyATrustedClientLearnsTheMembers() {
    rig.publish().record(1, join(BROADCAST, 1, 1));
    rig.record(2, join(BROADCAST, 2, 1));
    assertThat(SaGid.read(rig.record(3, Request.table(ID)), 16)).isEqualTo(SaGid.ZERO);
    assertThat(rig.records(3, Request.table(ID).trusted()))
        .map(record -> SaGid.read(record, 16))
        .containsExactly(gid(1), gid(2));
  }

  @Test
  void aPartitionsGroupIsClosedToOthersAndLosesAMemberThatLeavesIt(@TempDir Path directory)
      throws IOException {
    SaGid blue = new SaGid(0xFF12_401B_8005_0000L, 0xFFFF_FFFFL);
    rig.readPartitions(directory, "Default=0x7fff: ALL=full;\nblue=5,ipoib,mtu=5: ALL=full;");
    rig.pkeys.put(1, new char[] {0xFFFF, 0x0005});
    rig.publish();
    assertThat(rig.column(1, join(blue, 1, 1), MTU)).containsExactly(5);
    assertThat(rig.status(2, join(blue, 2, 1))).isEqualTo(SaFields.REQUEST_INVALID);
    assertThat(mlids(2)).isEmpty();
    rig.pkeys.remove(1);
    assertThat(rig.publish().sa.groups()).isEmpty();
  }

  @Test
  void aReloadChangesAGroupOnlyWhileItIsEmpty(@TempDir Path directory) throws IOException {
    rig.publish().record(1, join(BROADCAST, 1, 1));
    rig.readPartitions(directory, "Default=0x7fff,ipoib,mtu=5: ALL=full;");
    assertThat(rig.publish().column(1, Request.table(ID), MTU)).containsExactly(4);
    assertThat(rig.warnings).singleElement().asString().contains("keeps its old settings");
    rig.record(1, leave(BROADCAST, 1, 1));
    assertThat(rig.publish().column(1, Request.table(ID), MTU)).containsExactly(5);
  }

  @Test
  void aPortThatVanishesLeavesItsGroups() {
    rig.publish().record(3, create(GROUP, 3));
    rig.hostCount = 3;
    rig.publish();
    assertThat(rig.groupChanges).isEqualTo(2);
    assertThat(mlids(1)).containsExactly(0xC000);
  }

  @Test
  void theSmallestSwitchBoundsTheGroupsAndAFreedMlidIsUsedAgain() {
    rig.multicastCapacity = 2;
    rig.publish().record(1, create(GROUP, 1));
    assertThat(rig.status(1, create(SaGid.ZERO, 1))).isEqualTo(SaFields.NO_RESOURCES);
    rig.record(1, leave(GROUP, 1, 1));
    assertThat(rig.column(1, create(SaGid.ZERO, 1), MLID)).containsExactly(0xC001);
  }

  @Test
  void aMemberHasAPathToItsGroup() {
    Request path =
        Request.table(PathRecord.LAYOUT.attributeId())
            .with(PathRecord.SGID, gid(1))
            .with(PathRecord.DGID, BROADCAST);
    assertThat(rig.publish().records(1, path)).isEmpty();
    rig.record(1, join(BROADCAST, 1, 1));
    assertThat(rig.column(1, path, PathRecord.DLID)).containsExactly(0xC000);
  }

  @Test
  void solicitedNodeGroupsShareAnMlidIfAskedUntilTheLastEnds() {
    rig.settings = rig.settings.with("consolidate_ipv6_snm_req", "TRUE");
    IntFunction<SaGid> solicited = host -> new SaGid(0xFF12_601B_FFFF_0000L, 0x1_FF00_0000L + host);
    rig.publish().record(1, create(solicited.apply(1), 1));
    rig.record(2, create(solicited.apply(2), 2));
    assertThat(rig.sa.groups())
        .singleElement()
        .satisfies(tree -> assertThat(tree.receivers()).containsExactly(guid(1), guid(2)));
    rig.record(1, leave(solicited.apply(1), 1, 1));
    rig.record(1, create(GROUP, 1));
    assertThat(mlids(1)).containsExactly(0xC000, 0xC001, 0xC002);
    rig.record(2, leave(solicited.apply(2), 2, 1));
    rig.record(2, create(new SaGid(GROUP.high(), 8), 2));
    rig.record(3, create(solicited.apply(3), 3));
    assertThat(mlids(1)).containsExactly(0xC000, 0xC002, 0xC001, 0xC003);
  }
}
