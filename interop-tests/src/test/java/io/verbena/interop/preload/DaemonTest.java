package io.verbena.interop.preload;

import static org.assertj.core.api.Assertions.assertThat;

import io.verbena.interop.testbed.InSandbox;
import io.verbena.interop.testbed.RunningProgram;
import io.verbena.interop.testbed.Sandbox;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** How the daemon starts and ends, and what its programs then see. */
@InSandbox
class DaemonTest {
  /** Sets $daemon. */
  private static final String FIND = "daemon=$(verbena status | sed -n 's/.*by process //p'); ";

  private static Sandbox.Script ready(Sandbox host, String script) {
    Sandbox.Script started = host.start(script);
    started.awaitOutput("ready");
    return started;
  }

  @Test
  void manyProgramsThatStartAtOnceGetOneDaemon(Sandbox host) {
    String script = "eval \"$(verbena env)\"; for _ in {1..24}; do actor work & done; wait";
    assertThat(host.run(script).replace("\n", "")).isEqualTo("passed".repeat(24));
    assertThat(host.run("cat /proc/[0-9]*/comm 2>/dev/null; true").lines())
        .containsOnlyOnce("java");
  }

  @Test
  void itTakesNothingOverFromTheProgramThatStartedIt(Sandbox host) {
    host.run("ulimit -S -f 1024; exec 7>kept; verbena run actor work");
    assertThat(host.run(FIND + "cat /proc/$daemon/{maps,environ}; ls -l /proc/$daemon/{cwd,fd}"))
        .contains("libjvm.so")
        .doesNotContain("libverbena.so", "LD_PRELOAD=", "/home");
  }

  /** Asking for its status would keep it busy, so the test looks for its socket. */
  @Test
  void itStaysWhileItHasAProgramThenLeavesNothingBehindAndComesBack(Sandbox host) {
    Sandbox.Script holder = ready(host, "VERBENA_IDLE_SECONDS=1 verbena run actor hold");
    RunningProgram.patiently()
        .during(Duration.ofMillis(1500))
        .until(() -> host.run("ss -xl").contains("@verbena/"));
    holder.finish();
    RunningProgram.patiently().until(() -> !host.run("ss -xl").contains("@verbena/"));
    assertThat(host.run("ls /dev/shm; ss -Hul")).isEqualTo("home\n");
    assertThat(host.run("verbena run actor work")).isEqualTo("passed\n");
  }

  @Test
  void statusShowsProgramsAndQueuePairsUntilTheyAreKilled(Sandbox host) {
    String printed =
        host.start("echo $$ >pid; exec verbena run actor hold $'red\\e[31m'").awaitOutput("ready");
    int number = Integer.parseInt(printed.replaceAll("\\D", ""));
    assertThat(host.run("verbena status"))
        .contains("red\\u001b[31m")
        .containsPattern("0x%06x +RC +RTS +0x\\p{XDigit}{6} at 127.0.0.1".formatted(number));
    assertThat(host.run("verbena status --json")).containsPattern("\"number\" ?: ?" + number);
    host.run("kill -KILL $(<pid)");
    assertThat(host.run("verbena status")).contains("No programs.");
  }

  @Test
  void inTheForegroundItServesUntilItIsStopped(Sandbox host) {
    Sandbox.Script daemon = host.start("verbena daemon");
    daemon.awaitOutput("serving rxe0 on lo");
    assertThat(host.attempt("verbena daemon").output()).contains("A daemon is running already");
    assertThat(host.run("verbena run actor work")).isEqualTo("passed\n");
    assertThat(host.run("verbena stop; ls /dev/shm")).isEqualTo("home\n");
    daemon.finish();
    assertThat(host.run("verbena stop")).contains("No daemon is running");
  }

  @ParameterizedTest
  @CsvSource({
    "verbena stop, local catastrophic error",
    "kill -TERM $daemon, local catastrophic error",
    "kill -KILL $daemon, local catastrophic error"
  })
  void itsProgramsLearnOfItsEndAndCanStartAnother(String end, String event, Sandbox host) {
    Sandbox.Script program = ready(host, "verbena run actor lose_the_daemon");
    host.run(FIND + end);
    program.awaitOutput("The daemon has ended");
    assertThat(program.finish()).contains(event).containsOnlyOnce("verbena: ").endsWith("passed\n");
    assertThat(host.run("ls /dev/shm")).containsOnlyOnce("verbena-");
  }

  @Test
  void aLibraryOfAnotherVersionIsRefusedByName(Sandbox host) {
    host.prepare(
        "sh \"$(dirname \"$(type -P verbena)\")/verbs-shim/src/main/c/build\" $PWD/old 0.0.7; chmod -R a+rX old");
    Sandbox.Script holder = ready(host, "verbena run actor hold");
    assertThat(host.attempt("LD_PRELOAD=$PWD/old/libverbena.so actor work").output())
        .containsOnlyOnce("libverbena.so is version 0.0.7/")
        .doesNotContain("passed");
    holder.finish();
  }

  @Test
  void aPortThatIsHeldIsNamedAndProgramsStillReachEachOther(Sandbox host) {
    ready(
        host,
        """
        /usr/bin/python3 -c '
        import socket
        held = socket.socket(type=socket.SOCK_DGRAM)
        held.bind(("127.0.0.1", 4791))
        input("ready")'
        """);
    assertThat(host.attempt("verbena run actor work").output())
        .containsOnlyOnce("UDP port 4791 is held by a program that does not share it")
        .endsWith("passed\n");
    assertThat(host.run("verbena stop; ls /dev/shm")).isEqualTo("home\n");
  }

  @Test
  void filesThatAProgramCannotSeeAreNamed(Sandbox host) {
    host.run("verbena run actor work; mv /dev/shm/verbena-* moved");
    assertThat(host.attempt("verbena run actor work").output())
        .contains("The daemon's files are not at");
    assertThat(host.run("verbena stop; verbena run actor work")).isEqualTo("passed\n");
  }

  @Test
  void eachCauseIsExplainedOnceOnStandardErrorUnlessThatIsTurnedOff(Sandbox host) {
    assertThat(host.run("verbena run actor err 2>&1 >/dev/null").lines())
        .satisfiesExactly(
            line -> assertThat(line).startsWith("verbena: ibv_create_cq: cqe is 16777216"),
            line ->
                assertThat(line).startsWith("verbena: ibv_dealloc_pd: ").contains("still in use"),
            line ->
                assertThat(line).startsWith("verbena: QP 0x").contains("is in ERROR", "127.0.0.1"));
    assertThat(host.run("VERBENA_EXPLAIN=0 verbena run actor err")).isEqualTo("passed\n");
  }
}
