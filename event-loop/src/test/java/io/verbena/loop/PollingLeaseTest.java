package io.verbena.loop;

import static java.util.concurrent.TimeUnit.HOURS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class PollingLeaseTest {
  private final PollingLease lease = new PollingLease();

  @Test
  void aTickGrowsWithItsLeaseFromOneMillisecondToFive() {
    assertThat(PollingLease.tickNanos(0)).isEqualTo(millis(1));
    assertThat(PollingLease.tickNanos(millis(100))).isEqualTo(millis(1));
    assertThat(PollingLease.tickNanos(millis(300))).isEqualTo(millis(3));
    assertThat(PollingLease.tickNanos(HOURS.toNanos(1))).isEqualTo(millis(5));
  }

  @Test
  void onlyABusyLoopOfPollsGetsTheSockets() {
    assertThat(isWantedAfterPolls(millis(1), millis(1))).isFalse();
    assertThat(isWantedAfterPolls(millis(100), 1_000)).isTrue();
    assertThat(lease.isWanted(millis(101), false)).isFalse();
  }

  @Test
  void timeSpentSendingIsNoPauseUnlessPacketsWouldWaitATick() {
    assertThat(isWantedAfterPolls(millis(1), 600_000, 0)).isFalse();
    assertThat(isWantedAfterPolls(millis(100), 600_000, 590_000)).isTrue();
    assertThat(isWantedAfterPolls(millis(200), 600_000, 300_000)).isFalse();
    assertThat(isWantedAfterPolls(millis(300), 1_100_000, 1_090_000)).isFalse();
  }

  @Test
  void aThreadThatOnlySendsGivesTheSocketsBack() {
    assertThat(isWantedAfterPolls(millis(1), 1_000)).isTrue();
    lease.sent(millis(2));
    assertThat(lease.isWanted(millis(3), true)).isFalse();
  }

  @Test
  void aThreadThatBlocksGivesTheSocketsBack() {
    lease.addSleepers(1);
    assertThat(isWantedAfterPolls(millis(1), 1_000)).isFalse();
    lease.addSleepers(-1);
    assertThat(isWantedAfterPolls(millis(2), 1_000)).isTrue();
  }

  @Test
  void aProgramThatKeepsLeavingPacketsWaitingIsTrustedEverLess() {
    lease.updateBackoff(millis(8), millis(10), true);
    assertThat(isWantedAfterPolls(millis(13), 1_000)).isFalse();
    assertThat(isWantedAfterPolls(millis(14), 1_000)).isTrue();
    lease.updateBackoff(millis(18), millis(20), true);
    assertThat(isWantedAfterPolls(millis(27), 1_000)).isFalse();
    assertThat(isWantedAfterPolls(millis(28), 1_000)).isTrue();
  }

  private boolean isWantedAfterPolls(long start, long gap) {
    return isWantedAfterPolls(start, gap, 0);
  }

  private boolean isWantedAfterPolls(long start, long gap, long sending) {
    long now = start;
    for (int poll = 0; poll < 20; poll++) {
      now += gap;
      lease.sent(sending);
      lease.polled(now, now);
    }
    return lease.isWanted(now, false);
  }

  private static long millis(long count) {
    return MILLISECONDS.toNanos(count);
  }
}
