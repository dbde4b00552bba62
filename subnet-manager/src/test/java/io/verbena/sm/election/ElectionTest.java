package io.verbena.sm.election;

import static io.verbena.sm.election.ElectionOutcome.LEAD;
import static io.verbena.sm.election.ElectionOutcome.LEAD_AFRESH;
import static io.verbena.sm.election.ElectionOutcome.STAND_BY;
import static io.verbena.sm.election.SmState.MASTER;
import static io.verbena.sm.election.SmState.NOT_ACTIVE;
import static io.verbena.sm.election.SmState.STANDBY;
import static org.assertj.core.api.Assertions.assertThat;

import io.verbena.packet.mad.Mad;
import io.verbena.packet.mad.SmpFields;
import io.verbena.packet.mad.SmpFields.SmInfo;
import io.verbena.sm.election.Network.Sm;
import io.verbena.sm.port.DirectedRoute;
import io.verbena.sm.port.MadPeer;
import io.verbena.sm.port.TransactionIds;
import io.verbena.sm.settings.SmSetting;
import io.verbena.sm.settings.SmSettings;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ElectionTest {
  private final Network network = new Network();

  /** Starts an SM, and lets things settle. */
  private Sm join(int guid, int priority) {
    Sm sm = network.start(guid, priority);
    network.run(2_000);
    return sm;
  }

  /** Sends a request as the sminfo program would, and returns the response or null. */
  private byte[] ask(Sm sm, int command, long managementKey, long smKey) {
    SmSettings keys =
        SmSettings.DEFAULTS
            .with(SmSetting.M_KEY, Long.toString(managementKey))
            .with(SmSetting.SM_KEY, Long.toString(smKey));
    byte[] request =
        new SmInfoMads(keys)
            .request(DirectedRoute.LOCAL, 1, command, new SmDescription(0, 0, MASTER, 0));
    sm.election.receive(request, MadPeer.of(99, 0), network.now);
    return network.toTools.isEmpty() ? null : network.toTools.removeLast();
  }

  @Test
  void aLoneSmLeadsAfreshOnce() {
    Sm sm = join(1, 0);
    sm.sweepNeeded();
    network.run(60_000);
    assertThat(sm.verdicts).containsExactly(LEAD_AFRESH, LEAD);
  }

  @Test
  void ofSmsThatStartTogetherOnlyTheHighestPriorityAndThenTheLowestGuidEverLeads() {
    Sm low = network.start(1, 3);
    Sm winner = network.start(2, 5);
    Sm equal = network.start(3, 5);
    network.run(60_000);
    assertThat(winner.verdicts).containsExactly(LEAD_AFRESH);
    assertThat(low.verdicts).containsExactly(STAND_BY);
    assertThat(equal.verdicts).containsExactly(STAND_BY);
  }

  @Test
  void aMasterHandsOverToAHigherNewcomerThatRemindsIt() {
    Sm old = join(1, 0);
    Sm newcomer = join(2, 9);
    network.run(60_000);
    assertThat(old.verdicts).containsExactly(LEAD_AFRESH, STAND_BY);
    assertThat(newcomer.verdicts).containsExactly(STAND_BY, LEAD_AFRESH);
  }

  @Test
  void theBestStandbyReplacesADeadMasterWithinEightSeconds() {
    Sm master = join(1, 9);
    Sm third = join(2, 1);
    Sm second = join(3, 5);
    master.alive = false;
    network.run(4_000);
    assertThat(network.masters()).isEmpty();
    network.run(4_000);
    assertThat(second.verdicts).containsExactly(STAND_BY, LEAD_AFRESH);
    network.run(60_000);
    assertThat(third.verdicts).containsOnly(STAND_BY);
  }

  /** Linux answers 0x0c for a MAD that has no agent. Any other error is a miss like silence. */
  @ParameterizedTest
  @CsvSource({"0x0c, 1500", "0x01, 6000", "0x1c, 6000"})
  void aMasterWhoseHostAnswersWithAnErrorIsReplaced(int status, int millis) {
    Sm master = join(1, 9);
    Sm standby = join(2, 0);
    master.alive = false;
    master.statusWhenDead = status;
    network.run(millis);
    assertThat(standby.verdicts).containsExactly(STAND_BY, LEAD_AFRESH);
  }

  @Test
  void noTransactionIdIsUsedTwiceOrIsOneOfTheSweeps() {
    join(1, 9);
    List<Integer> ids = new ArrayList<>();
    network.loss = mad -> TransactionIds.ELECTION.owns(mad) && ids.add(Mad.TRANSACTION_ID.get(mad));
    network.start(2, 0);
    network.run(4_000);
    assertThat(ids).hasSizeGreaterThan(10).doesNotHaveDuplicates();
  }

  @Test
  void aFewLostPollsMeanNothing() {
    join(1, 9);
    Sm standby = join(2, 0);
    for (int round = 0; round < 5; round++) {
      network.loss = _ -> true;
      network.run(4_000);
      network.loss = _ -> false;
      network.run(1_000);
    }
    assertThat(standby.verdicts).containsExactly(STAND_BY);
  }

  @Test
  void aNewcomerGivesASlowMasterAsLongAsAStandbyWould() {
    join(1, 9);
    network.loss = _ -> true;
    Sm newcomer = network.start(2, 0);
    network.run(4_000);
    network.loss = _ -> false;
    network.run(1_000);
    assertThat(newcomer.verdicts).containsExactly(STAND_BY);
  }

  @Test
  void aCommandWithNoKeyIsRefusedOnceTheOperatorHasChosenOne() {
    Sm sm = network.start(1, 0, SmSettings.DEFAULTS.with(SmSetting.SM_KEY, "77"));
    assertThat(SmpFields.STATUS.get(ask(sm, SmInfoMads.HANDOVER, 0, 0)))
        .isEqualTo(Mad.INVALID_FIELD);
    assertThat(SmpFields.STATUS.get(ask(sm, SmInfoMads.HANDOVER, 0, 77))).isZero();
  }

  @Test
  void aMastersSweepDoesNotWaitForAnSmKnownToBeDead() {
    Sm master = join(1, 9);
    join(2, 0).alive = false;
    master.sweepNeeded();
    network.run(10_000);
    master.sweepNeeded();
    network.run(Network.DISCOVERY_MILLIS);
    assertThat(master.verdicts).containsExactly(LEAD_AFRESH, LEAD, LEAD);
  }

  @Test
  void aMasterWhoseHandoverIsLostKeepsLeadingAndTriesAgain() {
    Sm old = join(1, 0);
    network.loss = mad -> Mad.METHOD.get(mad) == Mad.METHOD_SET;
    join(2, 9);
    assertThat(old.verdicts).containsExactly(LEAD_AFRESH, LEAD);
    assertThat(old.warnings).singleElement().asString().contains("did not take the handover");
    network.loss = _ -> false;
    network.run(MasterElection.RETRY_INTERVAL + 2_000);
    assertThat(network.masters()).containsExactly(2);
  }

  @Test
  void whenSubnetsMergeTheHigherMasterSetsNothingUntilTheLowerHasHandedOver() {
    Sm high = join(1, 9);
    Sm low = network.start(2, 0);
    low.island = 1;
    network.run(2_000);
    low.island = 0;
    high.sweepNeeded();
    network.run(30_000);
    assertThat(high.verdicts).startsWith(LEAD_AFRESH, STAND_BY).endsWith(LEAD_AFRESH);
    assertThat(low.verdicts).containsExactly(LEAD_AFRESH, STAND_BY);
  }

  @Test
  void aLowerMasterThatNeverGivesWayStopsUsForAMinuteOnly() {
    Sm high = join(1, 9);
    Sm stray = network.start(2, 0);
    stray.island = 1;
    network.run(2_000);
    stray.island = 0;
    network.loss = mad -> Mad.METHOD.get(mad) == SmpFields.METHOD_TRAP;
    high.sweepNeeded();
    network.run(MasterElection.HANDOVER_TIMEOUT + 60_000);
    assertThat(high.verdicts).containsExactly(LEAD_AFRESH, STAND_BY, LEAD_AFRESH);
    assertThat(high.warnings).last().asString().contains("Two masters");
  }

  @Test
  void aReloadThatLowersTheMastersPriorityMovesTheSubnet() {
    Sm master = join(1, 9);
    join(2, 5);
    master.election.configure(SmSettings.DEFAULTS);
    network.run(2_000);
    assertThat(network.masters()).containsExactly(2);
  }

  @Test
  void anSmWithAnotherKeyIsNamedAndIgnored() {
    Sm ours = network.start(1, 0);
    network.start(2, 15, SmSettings.DEFAULTS.with(SmSetting.SM_KEY, "77"));
    network.run(5_000);
    assertThat(ours.verdicts).containsExactly(LEAD_AFRESH);
    assertThat(ours.warnings).first().asString().contains("0x0000000000000002", "sm_key");
    assertThat(SmpFields.STATUS.get(ask(ours, SmInfoMads.HANDOVER, 0, 77)))
        .isEqualTo(Mad.INVALID_FIELD);
  }

  @Test
  void aDisabledStandbyNeverTakesOverUntilItIsEnabled() {
    Sm master = join(1, 9);
    Sm standby = join(2, 0);
    assertThat(SmpFields.STATUS.get(ask(master, SmInfoMads.DISABLE, 0, 0))).isNotZero();
    assertThat(SmpFields.STATUS.get(ask(standby, SmInfoMads.DISABLE, 0, 0))).isZero();
    master.alive = false;
    network.run(60_000);
    assertThat(standby.state()).isEqualTo(NOT_ACTIVE);
    ask(standby, SmInfoMads.STANDBY, 0, 0);
    network.run(2_000);
    assertThat(standby.state()).isEqualTo(MASTER);
  }

  @ParameterizedTest
  @CsvSource({"0, 1", "1, 0", "2,"})
  void theProtectionLevelSaysWhatAGetWithoutTheMKeyLearns(String level, Long shownKey) {
    Sm sm =
        network.start(
            1,
            0,
            SmSettings.DEFAULTS
                .with(SmSetting.M_KEY, "5")
                .with(SmSetting.M_KEY_PROTECTION_LEVEL, level));
    var key = SmInfo.SM_KEY.at(SmpFields.DATA_OFFSET);
    byte[] response = ask(sm, 0, 6, 0);
    assertThat(response == null ? null : key.getLong(response)).isEqualTo(shownKey);
    assertThat(ask(sm, SmInfoMads.HANDOVER, 6, 1)).isNull();
    assertThat(key.getLong(ask(sm, 0, 5, 0))).isOne();
  }

  @Test
  void afterAnyHistoryTheBestLivingSmIsTheOnlyMaster() {
    for (int seed = 0; seed < 200; seed++) {
      Random random = new Random(seed);
      Network history = new Network();
      history.loss = _ -> random.nextInt(4) == 0;
      for (int event = 0; event < 12; event++) {
        int guid = 1 + random.nextInt(4);
        Sm sm = history.all.get(guid);
        switch (sm == null ? 0 : random.nextInt(4)) {
          case 0 -> history.start(guid, random.nextInt(3));
          case 1 -> sm.alive = false;
          case 2 -> sm.island = random.nextInt(2);
          default -> sm.sweepNeeded();
        }
        history.run(random.nextInt(random.nextBoolean() ? 500 : 20_000));
      }
      history.loss = _ -> false;
      history.start(5, 0);
      for (Sm sm : history.all.values()) {
        sm.island = 0;
        if (sm.state() == MASTER) {
          sm.sweepNeeded(); // Links came up.
        }
      }
      history.run(90_000);
      Sm best =
          history.all.values().stream()
              .filter(sm -> sm.alive)
              .min(Comparator.comparingInt(sm -> sm.guid - 10 * sm.election.self().priority()))
              .orElseThrow();
      assertThat(history.masters()).as("seed " + seed).containsExactly(best.guid);
      assertThat(best.verdicts.getLast()).as("seed " + seed).isIn(LEAD, LEAD_AFRESH);
      assertThat(history.all.values())
          .as("seed " + seed)
          .allMatch(sm -> !sm.alive || sm.equals(best) || sm.state() == STANDBY);
    }
  }
}
