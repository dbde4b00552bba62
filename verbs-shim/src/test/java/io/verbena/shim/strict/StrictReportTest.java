package io.verbena.shim.strict;

import static org.assertj.core.api.Assertions.assertThat;

import io.verbena.linux.Libc;
import io.verbena.linux.SeqpacketSockets;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

@EnabledOnOs(OS.LINUX)
class StrictReportTest {
  @Test
  void aLateReportReachesNoSocketThatHasTakenTheSupervisorsNumber() {
    SeqpacketSockets sockets = new SeqpacketSockets();
    int[] job = sockets.pair();
    StrictReport report = new StrictReport("client[1]", job[0], () -> {});
    report.close();
    int[] other = sockets.pair();

    report.noteTraffic();
    report.add(StrictCheck.KEYS, this, () -> "Too late.");

    assertThat(sockets.awaitReadable(other[1], Duration.ZERO)).isFalse();
    Libc.close(job[1]);
    Libc.close(other[0]);
    Libc.close(other[1]);
  }

  @Test
  void theVariablesExceptionsReadAsTheOptionsDo() {
    StrictReport report = new StrictReport("client[1]\0cq, Buffer", -1, () -> {});

    assertThat(StrictCheck.values())
        .filteredOn(check -> !report.wants(check))
        .containsExactly(StrictCheck.BUFFER, StrictCheck.CQ);
  }
}
