package io.verbena.sm.sa;

import static io.verbena.sm.sa.Rig.LEFT;
import static io.verbena.sm.sa.Rig.RIGHT;
import static io.verbena.sm.sa.Rig.lid;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.verbena.packet.mad.Mad;
import io.verbena.packet.mad.Rmpp;
import io.verbena.packet.mad.SaFields;
import io.verbena.packet.mad.SaFields.ClassPortInfo;
import io.verbena.packet.mad.SaFields.GuidInfoRecord;
import io.verbena.packet.mad.SaFields.LftRecord;
import io.verbena.packet.mad.SaFields.LinkRecord;
import io.verbena.packet.mad.SaFields.MftRecord;
import io.verbena.packet.mad.SaFields.NodeRecord;
import io.verbena.packet.mad.SaFields.PKeyTableRecord;
import io.verbena.packet.mad.SaFields.PortInfoRecord;
import io.verbena.packet.mad.SaFields.SlToVlRecord;
import io.verbena.packet.mad.SaFields.SmInfoRecord;
import io.verbena.packet.mad.SaFields.SwitchInfoRecord;
import io.verbena.packet.mad.SaFields.VlArbitrationRecord;
import io.verbena.packet.mad.SmpFields.PortInfo;
import io.verbena.packet.mad.SmpFields.SmInfo;
import io.verbena.sm.port.MadPeer;
import java.util.Arrays;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Test;

class SubnetAdministratorTest {
  private final Rig rig = new Rig();

  @Test
  void aTableIsOneRmppMessageHoweverLong() {
    rig.hostCount = 250;
    byte[] response =
        rig.publish().ask(1, Request.table(NodeRecord.LAYOUT.attributeId()).trusted());
    assertThat(response).hasSize(56 + 252 * 112);
    assertThat(Mad.METHOD.get(response)).isEqualTo(0x92);
    assertThat(Rmpp.ACTIVE.get(response)).isOne();
    assertThat(SaFields.ATTRIBUTE_OFFSET.get(response)).isEqualTo(14);
    assertThat(SaFields.SM_KEY.getLong(response)).isZero();
    assertThat(Request.records(response).stream().map(NodeRecord.LID::get)).doesNotHaveDuplicates();
  }

  @Test
  void anEmptyTableIsASuccessButAGetWantsExactlyOneRecord() {
    rig.publish();
    byte[] empty =
        rig.ask(1, Request.table(NodeRecord.LAYOUT.attributeId()).with(NodeRecord.LID, 999));
    assertThat(empty).hasSize(56);
    assertThat(Mad.STATUS.get(empty)).isZero();
    assertThat(Rmpp.ACTIVE.get(empty)).isOne();
    assertThat(
            rig.status(1, Request.get(NodeRecord.LAYOUT.attributeId()).with(NodeRecord.LID, 999)))
        .isEqualTo(SaFields.NO_RECORDS);
    assertThat(rig.status(1, Request.get(NodeRecord.LAYOUT.attributeId())))
        .isEqualTo(SaFields.TOO_MANY_RECORDS);
    assertThat(Rmpp.ACTIVE.get(rig.ask(1, Request.get(ClassPortInfo.LAYOUT.attributeId()))))
        .isZero();
  }

  @Test
  void aNodeIsFoundByAnyOfItsLidsItsGuidOrItsDescription() {
    PortInfo.LMC.set(rig.hosts.get(2), 2);
    rig.publish();
    for (Request request :
        new Request[] {
          Request.get(NodeRecord.LAYOUT.attributeId()).with(NodeRecord.LID, lid(2) + 3),
          Request.get(NodeRecord.LAYOUT.attributeId()).with(NodeRecord.PORT_GUID, Rig.guid(2)),
          Request.get(NodeRecord.LAYOUT.attributeId())
              .with(NodeRecord.DESCRIPTION, "host2".getBytes(UTF_8))
        }) {
      assertThat(rig.column(1, request, NodeRecord.LID)).containsExactly(lid(2));
    }
  }

  @Test
  void limitedMembersSeeFullMembersAndThemselvesOnly() {
    rig.pkeys.put(1, new char[] {0x7FFF});
    rig.pkeys.put(2, new char[] {0x7FFF});
    rig.pkeys.put(3, new char[] {0x8005});
    rig.publish();
    assertThat(rig.column(1, Request.table(NodeRecord.LAYOUT.attributeId()), NodeRecord.LID))
        .containsExactly(LEFT, RIGHT, lid(0), lid(1));
    assertThat(
            rig.column(
                1,
                Request.table(LinkRecord.LAYOUT.attributeId()).with(LinkRecord.FROM_LID, RIGHT),
                LinkRecord.TO_LID))
        .containsExactly(LEFT);
  }

  @Test
  void theMKeyIsShownAndMatchedOnlyForATrustedClient() {
    rig.publish();
    var key = PortInfoRecord.LAYOUT.components().get(3);
    Request request =
        Request.table(PortInfoRecord.LAYOUT.attributeId()).with(PortInfoRecord.LID, lid(2));
    assertThat(rig.column(1, request, key)).containsExactly(0);
    assertThat(rig.records(1, request.with(key, 0x5EC4E7))).isEmpty();
    assertThat(rig.column(1, request.trusted(), key)).containsExactly(0x5EC4E7);
  }

  @Test
  void aWrongKeyOrAnUnknownSenderGetsNoAnswerAndIsCounted() {
    rig.publish();
    Request request = Request.get(ClassPortInfo.LAYOUT.attributeId());
    assertThat(rig.ask(9, request)).isNull();
    SaFields.SM_KEY.set(request.mad(), 2);
    assertThat(rig.ask(1, request)).isNull();
    assertThat(rig.warnings).singleElement().asString().contains("host1", "wrong key");
    assertThat(rig.sa.counts(0).dropped()).isEqualTo(2);
  }

  @Test
  void itIsSilentUnlessItHasASubnet() {
    assertThat(rig.ask(1, Request.get(ClassPortInfo.LAYOUT.attributeId()))).isNull();
    assertThat(rig.publish().ask(1, Request.get(ClassPortInfo.LAYOUT.attributeId()))).isNotNull();
    rig.sa.resign();
    assertThat(rig.ask(1, Request.get(ClassPortInfo.LAYOUT.attributeId()))).isNull();
  }

  @Test
  void whatIsNotSupportedIsRefusedByItsOwnStatus() {
    rig.publish();
    assertThat(rig.status(1, Request.set(NodeRecord.LAYOUT.attributeId())))
        .isEqualTo(Mad.UNSUPPORTED_ATTRIBUTE);
    assertThat(rig.status(1, Request.get(0x77))).isEqualTo(Mad.UNSUPPORTED_ATTRIBUTE);
    assertThat(rig.status(1, new Request(0x13, NodeRecord.LAYOUT.attributeId())))
        .isEqualTo(SaFields.UNSUPPORTED_METHOD);
    Request old = Request.get(ClassPortInfo.LAYOUT.attributeId());
    Mad.CLASS_VERSION.set(old.mad(), 1);
    assertThat(rig.status(1, old)).isEqualTo(SaFields.BAD_VERSION);
  }

  @Test
  void portsAreFoundBySomeBitsOfTheirCapabilitiesOnlyOnRequest() {
    PortInfo.CAPABILITY_MASK.set(rig.hosts.get(3), 0x42);
    rig.publish();
    Request request =
        Request.table(PortInfoRecord.LAYOUT.attributeId())
            .with(PortInfoRecord.CAPABILITY_MASK, PortInfo.IS_SM)
            .with(PortInfoRecord.PORT_NUM, 1);
    assertThat(rig.records(1, request)).isEmpty();
    Mad.ATTRIBUTE_MODIFIER.set(request.mad(), PortInfoRecord.MATCH_CAPABILITY_BITS);
    assertThat(rig.column(1, request, PortInfoRecord.LID)).containsExactly(lid(3));
  }

  @Test
  void anOldClientSeesAFastLinkAsQdr() {
    PortInfo.CAPABILITY_MASK.set(rig.hosts.get(2), PortInfo.IS_EXTENDED_SPEEDS_SUPPORTED);
    PortInfo.LINK_SPEED_EXT_ACTIVE.set(rig.hosts.get(2), 2);
    PortInfo.LINK_SPEED_ACTIVE.set(rig.hosts.get(2), 1);
    rig.publish();
    var speed = PortInfo.LINK_SPEED_ACTIVE.at(PortInfoRecord.PORT_INFO);
    Request request =
        Request.get(PortInfoRecord.LAYOUT.attributeId()).with(PortInfoRecord.LID, lid(2));
    assertThat(speed.get(rig.record(1, request))).isEqualTo(4);
    assertThat(speed.get(rig.record(1, request.with(PortInfoRecord.OPTIONS, 0x80)))).isOne();
  }

  @Test
  void eachCableIsTwoLinks() {
    rig.publish();
    assertThat(rig.records(1, Request.table(LinkRecord.LAYOUT.attributeId()))).hasSize(10);
    assertThat(
            rig.record(
                1, Request.get(LinkRecord.LAYOUT.attributeId()).with(LinkRecord.TO_LID, lid(3))))
        .containsExactly(0, RIGHT, 5, 1, 0, lid(3), 0, 0);
  }

  @Test
  void switchesAndTheirForwardingTablesAreListedInBlocks() {
    rig.hostCount = 8;
    rig.publish();
    assertThat(
            rig.column(
                1, Request.table(SwitchInfoRecord.LAYOUT.attributeId()), SwitchInfoRecord.LID))
        .containsExactly(LEFT, RIGHT);
    assertThat(rig.column(1, Request.table(LftRecord.LAYOUT.attributeId()), LftRecord.BLOCK))
        .containsExactly(0, 1, 0, 1);
    byte[] block =
        rig.record(
            1,
            Request.get(LftRecord.LAYOUT.attributeId())
                .with(LftRecord.LID, RIGHT)
                .with(LftRecord.BLOCK, 1));
    assertThat(block[8 + lid(7) - 64]).isEqualTo((byte) 9);
  }

  @Test
  void multicastBlocksAreListedByPosition() {
    byte[] block = new byte[64];
    block[1] = 6;
    rig.publish().sa.publishMulticast(Map.of((long) LEFT, Map.of(15 << 28 | 3, block)));
    assertThat(rig.record(1, Request.table(MftRecord.LAYOUT.attributeId())))
        .startsWith(0, LEFT, 0xF0, 3, 0, 0, 0, 0, 0, 6);
  }

  @Test
  void pKeyTablesNeedTheKey() {
    rig.pkeys.put(2, new char[] {0xFFFF, 0x8005});
    rig.publish();
    Request request =
        Request.table(PKeyTableRecord.LAYOUT.attributeId()).with(PKeyTableRecord.LID, lid(2));
    assertThat(rig.status(1, request)).isEqualTo(SaFields.REQUEST_INVALID);
    assertThat(rig.records(1, request.trusted()))
        .hasSize(2)
        .first()
        .satisfies(
            block -> assertThat(block).startsWith(0, lid(2), 0, 0, 1, 0, 0, 0, -1, -1, 0x80, 5, 0));
  }

  @Test
  void theQosTablesAreThoseProgrammed() {
    rig.trunkSlToVl = new byte[] {0x01, 0x23, 0, 0, 0, 0, 0, 0};
    rig.publish();
    Request map =
        Request.get(SlToVlRecord.LAYOUT.attributeId())
            .with(SlToVlRecord.LID, LEFT)
            .with(SlToVlRecord.INPUT_PORT, 2)
            .with(SlToVlRecord.OUTPUT_PORT, 1);
    assertThat(rig.record(1, map)).startsWith(0, LEFT, 2, 1, 0, 0, 0, 0, 0x01, 0x23);
    Request weights =
        Request.get(VlArbitrationRecord.LAYOUT.attributeId())
            .with(VlArbitrationRecord.LID, LEFT)
            .with(VlArbitrationRecord.PORT_NUM, 1)
            .with(VlArbitrationRecord.BLOCK, 3);
    assertThat(rig.record(1, weights)).startsWith(0, LEFT, 1, 3, 0, 0, 0, 0, 1, 32);
  }

  @Test
  void aPortsFirstGuidIsItsOwn() {
    Request request =
        Request.table(GuidInfoRecord.LAYOUT.attributeId()).with(GuidInfoRecord.LID, lid(2));
    assertThat(rig.publish().column(1, request, GuidInfoRecord.FIRST_GUID))
        .containsExactly((int) Rig.guid(2), 0);
  }

  @Test
  void everySubnetManagerHasARecord() {
    var state = SmInfo.SM_STATE.at(SmInfoRecord.SM_INFO);
    assertThat(rig.publish().records(1, Request.table(SmInfoRecord.LAYOUT.attributeId())))
        .map(record -> SmInfoRecord.LID.get(record) + ":" + state.get(record))
        .containsExactly(lid(0) + ":3", lid(3) + ":2");
  }

  @Test
  void anyRequestGetsAWellFormedAnswer() {
    int[] methods = {1, 2, 0x12, 0x14, 0x15};
    int[] attributes = {
      1, 3, 0x11, 0x12, 0x13, 0x14, 0x15, 0x17, 0x18, 0x20, 0x30, 0x31, 0x33, 0x35, 0x36, 0x38,
      0x3A, 0xF3
    };
    Random random = new Random(5);
    rig.publish();
    for (int i = 0; i < 30_000; i++) {
      byte[] mad = new Request(methods[i % 5], attributes[random.nextInt(18)]).trusted().mad();
      SaFields.COMPONENT_MASK.set(mad, i % 3 == 0 ? -1 : random.nextLong() >>> random.nextInt(64));
      for (int at = SaFields.DATA_OFFSET; at < Mad.LENGTH; at++) {
        mad[at] = (byte) (random.nextInt(4) == 0 ? random.nextInt() : random.nextInt(2));
      }
      // Real GIDs take a request past the first checks.
      for (int at = 0; at <= 40; at += 8) {
        if (random.nextInt(3) == 0) {
          Rig.gid(random.nextInt(4)).write(mad, SaFields.DATA_OFFSET + at);
        }
      }
      rig.sa.receive(mad, MadPeer.of(lid(1), 1), i);
      byte[] response = rig.sent.removeLast().mad();
      assertThat(Mad.METHOD.get(response) > Mad.RESPONSE && rig.sent.isEmpty())
          .as(() -> Arrays.toString(mad))
          .isTrue();
    }
    assertThat(rig.sa.counts(0).answered()).isGreaterThan(3_000);
  }
}
