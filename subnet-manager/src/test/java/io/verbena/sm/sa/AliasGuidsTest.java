package io.verbena.sm.sa;

import static io.verbena.sm.sa.Rig.guid;
import static org.assertj.core.api.Assertions.assertThat;

import io.verbena.packet.mad.SaComponent;
import io.verbena.packet.mad.SaFields;
import io.verbena.packet.mad.SaFields.GuidInfoRecord;
import io.verbena.packet.mad.SaFields.McMemberRecord;
import io.verbena.packet.mad.SaFields.PathRecord;
import io.verbena.sm.port.MadPeer;
import java.util.List;
import org.junit.jupiter.api.Test;

class AliasGuidsTest {
  private static final int ID = GuidInfoRecord.LAYOUT.attributeId();
  private static final long ALIAS = 0xA11A5;
  private static final SaGid ALIAS_GID = new SaGid(Rig.PREFIX, ALIAS);

  private final Rig rig = new Rig().publish();

  private static SaComponent entry(int index) {
    List<SaComponent> all = GuidInfoRecord.LAYOUT.components();
    return all.get(all.indexOf(GuidInfoRecord.FIRST_GUID) + index % 8);
  }

  private static Request about(Request request, int host, int index, long guid) {
    return request
        .with(GuidInfoRecord.LID, Rig.lid(host))
        .with(GuidInfoRecord.BLOCK, index / 8)
        .with(entry(index), guid);
  }

  private long set(int host, int index, long guid) {
    return entry(index).getLong(rig.record(host, about(Request.set(ID), host, index, guid)));
  }

  private List<byte[]> pathsToAlias() {
    return rig.records(
        1,
        Request.table(PathRecord.LAYOUT.attributeId())
            .with(PathRecord.SGID, Rig.gid(1))
            .with(PathRecord.DGID, ALIAS_GID));
  }

  @Test
  void anAliasHasPathsAndGroupsUntilItIsDeleted() {
    assertThat(set(2, 9, ALIAS)).isEqualTo(ALIAS);
    assertThat(rig.groupChanges).isOne();
    assertThat(rig.sa.guidTables().get(guid(2))).hasSize(16).startsWith(guid(2)).contains(ALIAS);
    byte[] path = pathsToAlias().getFirst();
    assertThat(SaGid.read(path, PathRecord.DGID.offset())).isEqualTo(ALIAS_GID);
    assertThat(PathRecord.DLID.get(path)).isEqualTo(Rig.lid(2));

    SaGid group = McMemberRecordsTest.GROUP;
    rig.record(2, McMemberRecordsTest.create(group, 2));
    rig.record(2, McMemberRecordsTest.join(group, 2, 1).with(McMemberRecord.PORT_GID, ALIAS_GID));
    rig.record(2, McMemberRecordsTest.leave(group, 2, 1));
    assertThat(rig.publish().sa.groups().getFirst().receivers()).containsExactly(guid(2));
    assertThat(rig.status(2, about(Request.delete(ID), 2, 9, 0)))
        .isEqualTo(SaFields.REQUEST_DENIED);

    rig.record(2, McMemberRecordsTest.leave(group, 2, 1).with(McMemberRecord.PORT_GID, ALIAS_GID));
    rig.record(2, about(Request.delete(ID), 2, 9, 0));
    assertThat(pathsToAlias()).isEmpty();
    assertThat(rig.sa.guidTables().get(guid(2))).containsOnly(guid(2), 0);
  }

  @Test
  void noPortCanTakeAnothersAddressOrChangeItsTable() {
    set(2, 1, ALIAS);
    assertThat(List.of(set(3, 1, ALIAS), set(3, 1, guid(1)), set(2, 1, ALIAS)))
        .containsExactly(0L, 0L, ALIAS);
    assertThat(rig.status(3, about(Request.delete(ID), 2, 1, 0)))
        .isEqualTo(SaFields.REQUEST_DENIED);
    assertThat(rig.status(3, about(Request.delete(ID), 2, 1, 0).trusted())).isZero();
    assertThat(rig.status(2, about(Request.set(ID), 2, 0, 5))).isEqualTo(SaFields.REQUEST_INVALID);
    assertThat(rig.status(2, about(Request.set(ID), 2, 16, 5))).isEqualTo(SaFields.NO_RECORDS);
  }

  @Test
  void aMadeUpGuidIsTheSameUnderANewMaster() {
    rig.settings = rig.settings.with("sm_assigned_guid", "0x7e");
    rig.publish();
    long made = set(2, 1, 0);
    assertThat(made >>> 24).isEqualTo(0x0014_057e_00L);
    assertThat(set(2, 2, 0)).isNotEqualTo(made);
    rig.sa.resign();
    rig.publish();
    assertThat(set(2, 1, 0)).isEqualTo(made);
  }

  @Test
  void aliasesLeaveWithTheirPort() {
    set(3, 1, ALIAS);
    rig.hostCount = 3;
    rig.publish();
    assertThat(set(2, 1, ALIAS)).isEqualTo(ALIAS);
  }

  @Test
  void aRequestFromAnotherPortsGidIsDroppedIfThatIsChecked() {
    rig.settings = rig.settings.with("sa_check_sgid_spoofing", "TRUE");
    rig.publish();
    set(2, 1, ALIAS);
    for (int host : List.of(2, 3)) {
      MadPeer.Global global = new MadPeer.Global(Rig.PREFIX, ALIAS, 0, 0, 0);
      rig.sa.receive(Request.table(ID).mad(), new MadPeer(Rig.lid(host), 1, 0, 0, 0, global), 0);
    }
    assertThat(rig.sent).map(sent -> sent.to().lid()).containsExactly(Rig.lid(2));
  }
}
