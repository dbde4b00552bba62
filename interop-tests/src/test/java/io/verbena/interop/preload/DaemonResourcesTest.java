package io.verbena.interop.preload;

import static org.assertj.core.api.Assertions.assertThat;

import io.verbena.interop.testbed.InSandbox;
import io.verbena.interop.testbed.RunningProgram;
import io.verbena.interop.testbed.Sandbox;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The daemon under its programs' appetites and limits. */
@InSandbox
class DaemonResourcesTest {
  /** Sets $daemon. */
  private static final String FIND = "daemon=$(verbena status | sed -n 's/.*by process //p'); ";

  private static Sandbox.Script ready(Sandbox host, String script) {
    Sandbox.Script started = host.start(script);
    started.awaitOutput("ready");
    return started;
  }

  private static long residentKibibytes(Sandbox host) {
    return Long.parseLong(host.run("grep VmRSS /proc/$(<pid)/status").replaceAll("\\D", ""));
  }

  @Test
  void aSmallHeapRefusesTheGreedyProgramAndServesAnother(Sandbox host) {
    Sandbox.Script greedy = ready(host, "VERBENA_JAVA_OPTS=-Xmx48m verbena run limits greedy");
    assertThat(host.run("verbena run actor work")).isEqualTo("passed\n");
    assertThat(greedy.finish()).contains("-Xmx").endsWith("passed\n");
    host.run("verbena stop");
  }

  @ParameterizedTest
  @ValueSource(strings = {"cq", "srq"})
  void everyAdvertisedQueueCanBeMade(String kind, Sandbox host) {
    assertThat(
            host.run(
                "VERBENA_JAVA_OPTS=-Xmx2g verbena run limits all_that_is_advertised %s </dev/null"
                    .formatted(kind)))
        .isEqualTo("ready\npassed\n");
  }

  @Test
  void everyAdvertisedQueuePairCanBeMadeAndTheirMemoryIsGivenBack(Sandbox host) {
    host.run("VERBENA_JAVA_OPTS=-Xmx2g verbena run actor work; " + FIND + "echo $daemon >pid");
    long before = residentKibibytes(host);
    Sandbox.Script program = ready(host, "verbena run limits all_that_is_advertised qp");
    long grown = residentKibibytes(host) - before;
    program.finish();
    RunningProgram.patiently()
        .untilAsserted(() -> assertThat(residentKibibytes(host) - before).isLessThan(grown / 3));
  }

  @Test
  void aDoorbellIsHeardAfterLongIdleness(Sandbox host) {
    assertThat(host.run("verbena run limits idle_contexts_are_heard")).endsWith("passed\n");
  }

  @Test
  void aProgramWithNoDescriptorLeftStillWorksAndFrees(Sandbox host) {
    assertThat(host.run("verbena run limits own_descriptors_run_out")).endsWith("passed\n");
  }

  /** With no privilege the daemon cannot shed these, so the next program has it replaced. */
  @ParameterizedTest
  @CsvSource({
    "ulimit -t 600;, grep 'cpu time' /proc/$job/limits",
    "nice -n 7, cut -d' ' -f19 /proc/$job/stat"
  })
  void aJobsLimitDoesNotPassToALaterProgram(String limit, String show, Sandbox host) {
    String ofDaemon = FIND + "job=$daemon; " + show;
    String usual = host.run("job=self; " + show);
    host.run(limit + " verbena run actor work");
    assertThat(host.run(ofDaemon)).isNotEqualTo(usual);
    Sandbox.Script later = ready(host, "verbena run actor hold");
    assertThat(host.run(ofDaemon)).isEqualTo(usual);
    assertThat(later.finish()).doesNotContain("verbena: ");
  }

  @Test
  void aProgramIsToldOfALimitThatItHasToShare(Sandbox host) {
    Sandbox.Script job = ready(host, "ulimit -t 600; verbena run actor hold");
    assertThat(host.run("verbena run actor work")).contains("`ulimit -t`").endsWith("passed\n");
    job.finish();
  }

  @Test
  void aTracerDoesNotFollowIntoTheDaemon(Sandbox host) {
    Sandbox.Script traced =
        ready(host, "strace -f -o /dev/null -e trace=none verbena run actor hold");
    assertThat(host.run(FIND + "grep TracerPid /proc/$daemon/status")).isEqualTo("TracerPid:\t0\n");
    Sandbox.Script later = ready(host, "verbena run actor hold");
    traced.finish();
    assertThat(later.finish()).doesNotContain("verbena: ");
  }

  @Test
  void aKilledDaemonIsOneFatalEventAndLeavesItsPortFree(Sandbox host) {
    Sandbox.Script program = ready(host, "verbena run limits killed_daemon");
    host.run(FIND + "kill -KILL $daemon");
    RunningProgram.patiently().until(() -> host.run("ss -Hua").isEmpty());
    assertThat(host.run("verbena run actor work")).isEqualTo("passed\n");
    assertThat(program.finish()).endsWith("passed\n");
  }
}
