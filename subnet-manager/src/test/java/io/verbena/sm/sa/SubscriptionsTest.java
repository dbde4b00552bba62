package io.verbena.sm.sa;

import static io.verbena.sm.sa.McMemberRecordsTest.GROUP;
import static io.verbena.sm.sa.Rig.lid;
import static org.assertj.core.api.Assertions.assertThat;

import io.verbena.packet.mad.Mad;
import io.verbena.packet.mad.SaFields;
import io.verbena.packet.mad.SaFields.InformInfo;
import io.verbena.packet.mad.SaFields.InformInfoRecord;
import io.verbena.packet.mad.SmpFields;
import io.verbena.packet.mad.SmpFields.Notice;
import java.util.List;
import org.junit.jupiter.api.Test;

class SubscriptionsTest {
  private static final int ANY = 0xFFFF;

  private final Rig rig = new Rig();

  private static Request subscribe(int trap) {
    return Request.set(InformInfo.LAYOUT.attributeId())
        .with(InformInfo.LID_RANGE_BEGIN, ANY)
        .with(InformInfo.IS_GENERIC, 1)
        .with(InformInfo.SUBSCRIBE, 1)
        .with(InformInfo.TYPE, ANY)
        .with(InformInfo.TRAP_NUMBER, trap)
        .with(InformInfo.PRODUCER_TYPE, 0xFFFFFF);
  }

  private void trap(int number, int issuer) {
    byte[] smp = new byte[Mad.LENGTH];
    Notice.IS_GENERIC.at(SmpFields.DATA_OFFSET).set(smp, 1);
    Notice.TRAP_NUMBER.at(SmpFields.DATA_OFFSET).set(smp, number);
    Notice.ISSUER_LID.at(SmpFields.DATA_OFFSET).set(smp, issuer);
    rig.sa.trap(smp);
    rig.sa.advance(rig.now);
  }

  /** Acknowledges the Reports that were sent, and returns them as trap and LID. */
  private List<String> reports() {
    List<Rig.Sent> reports = List.copyOf(rig.sent);
    rig.sent.clear();
    for (Rig.Sent report : reports) {
      assertThat(Mad.METHOD.get(report.mad())).isEqualTo(SaFields.METHOD_REPORT);
      byte[] response = report.mad().clone();
      Mad.METHOD.set(response, 0x86);
      rig.sa.receive(response, report.to(), rig.now);
    }
    return reports.stream()
        .map(
            one ->
                Notice.TRAP_NUMBER.at(SaFields.DATA_OFFSET).get(one.mad()) + ">" + one.to().lid())
        .toList();
  }

  @Test
  void portsThatComeAndGoAreReportedByGid() {
    rig.publish().record(1, subscribe(64));
    rig.record(2, subscribe(65));
    rig.hostCount = 5;
    byte[] report = rig.publish().sent.getFirst().mad();
    assertThat(SaGid.read(report, SaFields.DATA_OFFSET + 16)).isEqualTo(Rig.gid(4));
    assertThat(SaGid.read(report, SaFields.DATA_OFFSET + 64)).isEqualTo(Rig.gid(0));
    assertThat(reports()).containsExactly("64>" + lid(1));
    rig.hostCount = 4;
    rig.publish();
    assertThat(reports()).containsExactly("65>" + lid(2));
  }

  @Test
  void groupsThatComeAndGoAreReported() {
    rig.publish().record(1, subscribe(ANY));
    rig.record(2, McMemberRecordsTest.create(GROUP, 2));
    assertThat(reports()).containsExactly("66>" + lid(1));
    rig.record(2, McMemberRecordsTest.leave(GROUP, 2, 1));
    assertThat(reports()).containsExactly("67>" + lid(1));
  }

  @Test
  void aTrapGoesToThoseWhoAskedAboutItsPortAndMaySeeIt() {
    rig.pkeys.put(2, new char[] {0x7FFF});
    rig.pkeys.put(3, new char[] {0x7FFF});
    rig.publish().record(0, subscribe(144).with(InformInfo.LID_RANGE_BEGIN, lid(1)));
    rig.record(1, subscribe(144).with(InformInfo.GID, Rig.gid(3)));
    rig.record(2, subscribe(144));
    trap(144, lid(3));
    assertThat(reports()).containsExactly("144>" + lid(1));
    trap(144, lid(1));
    assertThat(reports()).containsExactlyInAnyOrder("144>" + lid(0), "144>" + lid(2));
  }

  @Test
  void trapsAboutKeysGoToTrustedSubscribersOnly() {
    assertThat(rig.publish().status(1, subscribe(256))).isEqualTo(SaFields.REQUEST_INVALID);
    rig.record(1, subscribe(ANY));
    rig.record(2, subscribe(256).trusted());
    trap(256, Rig.LEFT);
    assertThat(reports()).containsExactly("256>" + lid(2));
  }

  @Test
  void aReportIsSentAgainUntilItIsAcknowledgedOrGivenUp() {
    rig.publish().record(1, subscribe(128));
    trap(128, Rig.LEFT);
    rig.sa.advance(rig.sa.advance(0));
    assertThat(reports()).hasSize(2);
    assertThat(rig.sa.advance(rig.now)).isEqualTo(Long.MAX_VALUE);
    trap(128, Rig.LEFT);
    while (rig.now != Long.MAX_VALUE) {
      rig.now = rig.sa.advance(rig.now);
    }
    assertThat(rig.sent)
        .map(report -> Mad.TRANSACTION_ID.get(report.mad()))
        .as("the kernel refuses a TransactionID that is still open")
        .hasSize(ReportSender.TRIES)
        .doesNotHaveDuplicates();
    assertThat(rig.sa.counts(0).reportsDelivered()).isOne();
    assertThat(rig.sa.counts(0).reportsLost()).isOne();
  }

  @Test
  void manyReportsGoOutAWindowAtATime() {
    rig.hostCount = 204;
    rig.publish().record(1, subscribe(65));
    rig.hostCount = 4;
    rig.publish();
    assertThat(reports()).hasSize(ReportSender.MAX_IN_FLIGHT);
    rig.sa.advance(0);
    assertThat(reports()).hasSize(200 - ReportSender.MAX_IN_FLIGHT);
  }

  @Test
  void subscriptionsAreListedOnceEachUntilTheyEndOrTheirPortGoes() {
    Request all = Request.table(InformInfoRecord.LAYOUT.attributeId());
    rig.publish().record(1, subscribe(64));
    rig.record(1, subscribe(64));
    rig.record(1, subscribe(65));
    rig.record(3, subscribe(64));
    assertThat(rig.column(2, all, InformInfoRecord.ENUM)).containsExactly(0, 1, 0);
    Request unsubscribe = subscribe(64).with(InformInfo.SUBSCRIBE, 0);
    assertThat(rig.status(1, unsubscribe)).isZero();
    assertThat(rig.status(1, unsubscribe)).isEqualTo(SaFields.REQUEST_INVALID);
    rig.hostCount = 3;
    assertThat(rig.publish().sa.counts(0).subscriptions()).isOne();
  }

  @Test
  void aPortHasALimit() {
    rig.publish();
    for (int trap = 0; trap < InformInfoSubscriptions.MAX_PER_PORT; trap++) {
      rig.record(1, subscribe(trap));
    }
    assertThat(rig.status(1, subscribe(128))).isEqualTo(SaFields.NO_RESOURCES);
    assertThat(rig.status(2, subscribe(128))).isZero();
  }
}
