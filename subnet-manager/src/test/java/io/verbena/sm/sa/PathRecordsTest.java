package io.verbena.sm.sa;

import static io.verbena.packet.mad.SaFields.PathRecord.DGID;
import static io.verbena.packet.mad.SaFields.PathRecord.DLID;
import static io.verbena.packet.mad.SaFields.PathRecord.LIFE;
import static io.verbena.packet.mad.SaFields.PathRecord.MTU;
import static io.verbena.packet.mad.SaFields.PathRecord.MTU_SELECTOR;
import static io.verbena.packet.mad.SaFields.PathRecord.NUMB_PATH;
import static io.verbena.packet.mad.SaFields.PathRecord.PKEY;
import static io.verbena.packet.mad.SaFields.PathRecord.RATE;
import static io.verbena.packet.mad.SaFields.PathRecord.RATE_SELECTOR;
import static io.verbena.packet.mad.SaFields.PathRecord.REVERSIBLE;
import static io.verbena.packet.mad.SaFields.PathRecord.SGID;
import static io.verbena.packet.mad.SaFields.PathRecord.SL;
import static io.verbena.packet.mad.SaFields.PathRecord.SLID;
import static io.verbena.sm.sa.Rig.gid;
import static io.verbena.sm.sa.Rig.lid;
import static org.assertj.core.api.Assertions.assertThat;

import io.verbena.packet.mad.Mad;
import io.verbena.packet.mad.SaFields;
import io.verbena.packet.mad.SaFields.MultiPathRecord;
import io.verbena.packet.mad.SaFields.PathRecord;
import io.verbena.packet.mad.SmpFields.PortInfo;
import io.verbena.sm.settings.SmSetting;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PathRecordsTest {
  private static final int ID = PathRecord.LAYOUT.attributeId();

  private final Rig rig = new Rig();

  private static Request paths(int from, int to) {
    return Request.table(ID).with(SGID, gid(from)).with(DGID, gid(to));
  }

  private List<String> lidPairs(Request request) {
    return rig.records(1, request).stream().map(r -> SLID.get(r) + ">" + DLID.get(r)).toList();
  }

  @Test
  void aPathAsLinuxAsksForOne() {
    Request request =
        Request.get(ID)
            .with(PathRecord.SERVICE_ID_HIGH, 0)
            .with(PathRecord.SERVICE_ID_LOW, 0x01061D2F)
            .with(SGID, gid(1))
            .with(DGID, gid(2))
            .with(PKEY, 0xFFFF)
            .with(NUMB_PATH, 1)
            .with(REVERSIBLE, 1)
            .with(PathRecord.QOS_CLASS, 0);
    assertThat(HexFormat.of().formatHex(rig.publish().record(1, request)))
        .isEqualTo(
            "0000000001061d2f"
                + "fe800000000000000000000000001002"
                + "fe800000000000000000000000001001"
                + "00200018000000000080ffff0000858792"
                + "00000000000000");
  }

  @Test
  void theNarrowestLinkOnTheWayDecides() {
    PortInfo.MTU_CAP.set(rig.trunk, 3);
    PortInfo.LINK_WIDTH_ACTIVE.set(rig.trunk, 1);
    rig.publish();
    assertThat(rig.column(1, paths(1, 2), MTU)).containsExactly(3);
    assertThat(rig.column(1, paths(1, 2), RATE)).containsExactly(3);
    assertThat(rig.column(1, paths(1, 0), MTU)).containsExactly(5);
    assertThat(rig.column(1, paths(1, 0), RATE)).containsExactly(7);
  }

  /** The codes are those of Linux's enum ib_rate. */
  @ParameterizedTest
  @CsvSource({
    // LinkWidthActive, LinkSpeedExtActive, LinkSpeedExtActive2, the rate's code
    "2, 1, 0, 12",
    "2, 2, 0, 16",
    "16, 4, 0, 16",
    "2, 4, 0, 17",
    "16, 8, 0, 17",
    "2, 8, 0, 21",
    "8, 8, 0, 24",
    "2, 8, 2, 23",
    "4, 8, 2, 25",
    "8, 8, 2, 25",
    "1, 4, 0, 20"
  })
  void ratesRunToXdr(int width, int speed, int speed2, int code) {
    rig.everywhere(
        PortInfo.CAPABILITY_MASK,
        PortInfo.IS_EXTENDED_SPEEDS_SUPPORTED | PortInfo.IS_CAPABILITY_MASK_2_SUPPORTED);
    rig.everywhere(PortInfo.CAPABILITY_MASK_2, 0x30 | PortInfo.IS_EXTENDED_SPEEDS_2_SUPPORTED);
    rig.everywhere(PortInfo.LINK_WIDTH_ACTIVE, width);
    rig.everywhere(PortInfo.LINK_SPEED_EXT_ACTIVE, speed);
    rig.everywhere(PortInfo.LINK_SPEED_EXT_ACTIVE_2, speed2);
    assertThat(rig.publish().column(1, paths(1, 2), RATE)).containsExactly(code);
  }

  @Test
  void anAdapterIsNotGivenARateThatItCannotKnow() {
    rig.everywhere(PortInfo.CAPABILITY_MASK, PortInfo.IS_EXTENDED_SPEEDS_SUPPORTED);
    rig.everywhere(PortInfo.LINK_SPEED_EXT_ACTIVE, 2);
    PortInfo.LINK_WIDTH_ACTIVE.set(rig.trunk, 16);
    assertThat(rig.publish().column(1, paths(1, 2), RATE)).containsExactly(7);
  }

  @ParameterizedTest
  @CsvSource({"0, 4, 5", "0, 5,", "1, 5, 4", "1, 1,", "2, 2, 2", "3, 1, 5"})
  void aSelectorPicksTheBestMtuThatItAllows(int selector, int asked, Integer given) {
    Request request = paths(1, 2).wishing(MTU_SELECTOR, selector, MTU, asked);
    assertThat(rig.publish().column(1, request, MTU))
        .isEqualTo(given == null ? List.of() : List.of(given));
  }

  @Test
  void ratesCompareBySpeedAndNotByCode() {
    rig.publish();
    assertThat(
            rig.column(
                1, paths(1, 2).wishing(RATE_SELECTOR, ValueSelector.GREATER, RATE, 11), RATE))
        .containsExactly(7);
    assertThat(rig.column(1, paths(1, 2).wishing(RATE_SELECTOR, ValueSelector.LESS, RATE, 3), RATE))
        .containsExactly(5);
    assertThat(rig.status(1, paths(1, 2).wishing(RATE_SELECTOR, ValueSelector.EXACTLY, RATE, 60)))
        .isEqualTo(SaFields.REQUEST_INVALID);
  }

  @Test
  void aPathToItselfHasNoLifetimeAndOneToASwitchEndsAtPortZero() {
    assertThat(rig.publish().column(1, paths(1, 1), LIFE)).containsExactly(0);
    assertThat(lidPairs(Request.table(ID).with(SLID, Rig.LEFT).with(DLID, Rig.RIGHT)))
        .containsExactly("1>2");
  }

  @Test
  void withLmcThePathsThatShareNoLidComeFirst() {
    PortInfo.LMC.set(rig.hosts.get(1), 1);
    PortInfo.LMC.set(rig.hosts.get(2), 1);
    rig.publish();
    assertThat(lidPairs(paths(1, 2))).containsExactly("24>32", "25>33", "24>33", "25>32");
    assertThat(lidPairs(paths(1, 2).with(NUMB_PATH, 2))).containsExactly("24>32", "25>33");
    assertThat(lidPairs(paths(1, 2).with(DLID, 33))).containsExactly("24>33", "25>33");
    assertThat(rig.status(1, paths(1, 2).with(DLID, lid(3)))).isEqualTo(SaFields.REQUEST_INVALID);
  }

  @Test
  void aMissingEndMeansEveryPort() {
    rig.publish();
    assertThat(rig.records(1, Request.table(ID).with(SGID, gid(1)))).hasSize(6);
    assertThat(rig.records(1, Request.table(ID))).hasSize(36);
  }

  @Test
  void aRequestForTooManyPathsIsRefusedAtOnce() {
    rig.hostCount = 100;
    rig.everywhere(PortInfo.LMC, 3);
    assertThat(rig.publish().status(1, Request.table(ID))).isEqualTo(SaFields.NO_RESOURCES);
  }

  @Test
  void aBrokenOrLoopingRouteIsNoPathAndIsNotReversible() {
    rig.rightTable = lid -> lid == lid(1) ? 0xFF : lid == lid(3) ? 1 : Rig.forward(Rig.RIGHT, lid);
    rig.publish();
    assertThat(rig.records(1, paths(2, 1))).isEmpty();
    assertThat(rig.records(1, paths(1, 3))).isEmpty();
    assertThat(rig.column(1, paths(1, 2), REVERSIBLE)).containsExactly(0);
    assertThat(rig.records(1, paths(1, 2).with(REVERSIBLE, 1))).isEmpty();
  }

  @Test
  void aPathNeedsAPartitionInWhichOneEndIsAFullMember() {
    rig.pkeys.put(1, new char[] {0x7FFF, 0x0005, 0x0006});
    rig.pkeys.put(2, new char[] {0x7FFF, 0x0005, 0x8006});
    rig.pkeys.put(3, new char[] {0x7FFF, 0x0005});
    rig.publish();
    assertThat(rig.column(1, paths(1, 2), PKEY)).containsExactly(0x0006);
    assertThat(rig.column(1, paths(1, 2).with(PKEY, 0x8006), PKEY)).containsExactly(0x8006);
    assertThat(rig.records(1, paths(1, 2).with(PKEY, 0x8005))).isEmpty();
    assertThat(rig.records(1, paths(1, 2).with(PKEY, 0))).isEmpty();
    assertThat(rig.records(0, paths(1, 3))).isEmpty();
    assertThat(rig.records(3, paths(1, 2))).isEmpty();
  }

  @Test
  void withQosAPathHasItsPartitionsSlUnlessThatIsDiscarded(@TempDir Path directory)
      throws IOException {
    rig.readPartitions(directory, "Default=0x7fff,sl=3: ALL=full;");
    assertThat(rig.publish().column(1, paths(1, 2), SL)).containsExactly(0);
    rig.settings = rig.settings.with(SmSetting.QOS, "TRUE");
    rig.trunkSlToVl = new byte[] {0x0F, 0, 0, 0, 0, 0, 0, 0};
    assertThat(rig.publish().column(1, paths(1, 2), SL)).containsExactly(3);
    assertThat(rig.column(1, paths(1, 2).with(SL, 2), SL)).containsExactly(2);
    assertThat(rig.records(1, paths(1, 2).with(SL, 1))).isEmpty();
  }

  @Test
  void aGidOfAnotherSubnetHasNoPath() {
    Request request = paths(1, 2).with(DGID, new SaGid(0xFEC0L << 48, Rig.guid(2)));
    assertThat(rig.publish().records(1, request)).isEmpty();
  }

  @Test
  void aMultiPathRecordGivesDisjointPairsFirst() {
    Request request =
        new Request(SaFields.METHOD_GET_MULTI, MultiPathRecord.LAYOUT.attributeId())
            .with(MultiPathRecord.SGID_COUNT, 2);
    for (int host = 0; host < 4; host++) {
      gid(host).write(request.mad(), SaFields.DATA_OFFSET + 24 + 16 * host);
    }
    assertThat(rig.publish().status(1, request)).isEqualTo(SaFields.INSUFFICIENT_COMPONENTS);
    request.with(MultiPathRecord.DGID_COUNT, 2);
    assertThat(Mad.ATTRIBUTE_ID.get(rig.ask(1, request))).isEqualTo(ID);
    assertThat(lidPairs(request)).containsExactly("16>32", "24>40", "16>40", "24>32");
    assertThat(lidPairs(request.with(MultiPathRecord.NUMB_PATH, 2)))
        .containsExactly("16>32", "24>40");
    assertThat(rig.status(1, request.with(MultiPathRecord.DGID_COUNT, 3)))
        .isEqualTo(SaFields.INVALID_GID);
  }
}
