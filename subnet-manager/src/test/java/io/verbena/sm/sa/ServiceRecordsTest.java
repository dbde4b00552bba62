package io.verbena.sm.sa;

import static io.verbena.packet.mad.SaFields.ServiceRecord.DATA_8;
import static io.verbena.packet.mad.SaFields.ServiceRecord.GID;
import static io.verbena.packet.mad.SaFields.ServiceRecord.KEY;
import static io.verbena.packet.mad.SaFields.ServiceRecord.LEASE;
import static io.verbena.packet.mad.SaFields.ServiceRecord.NAME;
import static io.verbena.packet.mad.SaFields.ServiceRecord.PKEY;
import static io.verbena.packet.mad.SaFields.ServiceRecord.SERVICE_ID;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.verbena.packet.mad.SaFields;
import io.verbena.packet.mad.SaFields.ServiceRecord;
import io.verbena.sm.port.MadPeer;
import org.junit.jupiter.api.Test;

class ServiceRecordsTest {
  private static final int ID = ServiceRecord.LAYOUT.attributeId();

  private final Rig rig = new Rig();

  private static Request naming(Request request, long id) {
    return request.with(SERVICE_ID, id).with(GID, Rig.gid(1));
  }

  private static Request register(long id) {
    return naming(Request.set(ID), id);
  }

  @Test
  void aServiceIsFoundReplacedAndDeleted() {
    rig.publish().record(1, register(7).with(NAME, "db".getBytes(UTF_8)).with(DATA_8, 1));
    rig.record(1, register(7).with(NAME, "db".getBytes(UTF_8)).with(DATA_8, 2));
    rig.record(1, register(8).with(NAME, "db2".getBytes(UTF_8)));
    assertThat(rig.column(2, Request.table(ID).with(NAME, "db".getBytes(UTF_8)), DATA_8))
        .containsExactly(2);
    assertThat(rig.status(1, naming(Request.delete(ID), 7))).isZero();
    assertThat(rig.status(1, naming(Request.delete(ID), 7))).isEqualTo(SaFields.NO_RECORDS);
    assertThat(rig.column(2, Request.table(ID), SERVICE_ID)).containsExactly(8);
  }

  @Test
  void aLeaseRunsDownUnlessItIsRenewed() {
    rig.publish().record(1, register(7).with(LEASE, 10));
    rig.record(1, register(8).with(LEASE, 10));
    rig.record(1, register(9));
    rig.now = 6_000;
    rig.record(1, register(8).with(LEASE, 10));
    assertThat(rig.column(2, Request.table(ID), LEASE)).containsExactly(4, 10, -1);
    rig.now = 10_000;
    assertThat(rig.column(2, Request.table(ID), SERVICE_ID)).containsExactly(8, 9);
  }

  @Test
  void onlyATrustedClientSeesTheKey() {
    SaGid key = new SaGid(1, 2);
    rig.publish().record(1, register(7).with(KEY, key));
    assertThat(SaGid.read(rig.record(2, Request.get(ID)), KEY.offset())).isEqualTo(SaGid.ZERO);
    assertThat(SaGid.read(rig.record(2, Request.get(ID).trusted()), KEY.offset())).isEqualTo(key);
  }

  @Test
  void aServiceIsOutOfReachOfOtherPartitions() {
    rig.pkeys.put(1, new char[] {0xFFFF, 0x8005});
    rig.publish().record(1, register(7).with(PKEY, 0x8005));
    assertThat(rig.records(2, Request.table(ID))).isEmpty();
    assertThat(rig.status(2, register(7).with(PKEY, 0x8005))).isEqualTo(SaFields.REQUEST_INVALID);
    assertThat(rig.status(2, naming(Request.delete(ID), 7).with(PKEY, 0x8005)))
        .isEqualTo(SaFields.REQUEST_INVALID);
    assertThat(rig.records(1, Request.table(ID))).hasSize(1);
  }

  @Test
  void thereIsALimit() {
    rig.publish();
    for (int id = 0; id < ServiceRecords.MAX_SERVICES; id++) {
      rig.sa.receive(register(id).mad(), MadPeer.of(Rig.lid(1), 1), 0);
      rig.sent.clear();
    }
    assertThat(rig.status(1, register(-1))).isEqualTo(SaFields.NO_RESOURCES);
    assertThat(rig.status(1, register(0))).isZero();
  }
}
