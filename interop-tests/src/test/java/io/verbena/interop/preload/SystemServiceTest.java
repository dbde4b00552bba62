package io.verbena.interop.preload;

import static org.assertj.core.api.Assertions.assertThat;

import io.verbena.interop.testbed.InSandbox;
import io.verbena.interop.testbed.ProcessResult;
import io.verbena.interop.testbed.RunningProgram;
import io.verbena.interop.testbed.Sandbox;
import java.util.List;
import org.junit.jupiter.api.Test;

/** {@code verbena daemon --system}, with several users. */
@InSandbox
class SystemServiceTest {
  private static final int ROOT = 0;
  private static final int ALICE = 60001;
  private static final int BOB = 60002;

  static final String SECOND_HOST =
      """
      mount -t tmpfs none /run
      ip netns add far
      ip link add eth0 type veth peer name eth0 netns far
      ip address add 10.47.0.1/24 dev eth0
      ip link set eth0 up
      ip -n far address add 10.47.0.2/24 dev eth0
      ip -n far link set eth0 up
      """;

  /** It runs with no capabilities, which is no more than its unit leaves it. */
  private static Sandbox.Script startService(Sandbox host, String before) {
    Sandbox.Script service =
        host.startAs(
            ROOT, "umask 077; " + before + " setpriv --bounding-set=-all verbena daemon --system");
    service.awaitOutput("serving rxe0");
    return service;
  }

  private static Sandbox.Script ready(Sandbox host, int user, String program) {
    Sandbox.Script started = host.startAs(user, "verbena run " + program);
    started.awaitOutput("ready");
    return started;
  }

  private static String outputOf(Sandbox host, int user, String script) {
    return host.attemptAs(user, script).output();
  }

  private static void awaitListener(Sandbox host, int user, String status) {
    RunningProgram.patiently().until(() -> outputOf(host, user, status).contains("LISTEN"));
  }

  @Test
  void twoUsersReachAnotherHostAtOnceAndEachSeesOnlyTheirOwnPrograms(Sandbox host) {
    host.prepare(SECOND_HOST);
    RunningProgram.patiently().until(() -> host.run("ip link show eth0").contains("state UP"));
    startService(host, "");
    host.startAs(ROOT, "ip netns exec far verbena run rping -s -P");
    Sandbox.Script server = host.startAs(ALICE, "verbena run rping -s -C 3");
    Sandbox.Script holder = ready(host, BOB, "actor hold");
    awaitListener(host, ALICE, "verbena status");
    awaitListener(host, ROOT, "ip netns exec far verbena status");

    assertThat(outputOf(host, ALICE, "verbena status")).contains("rping").doesNotContain("actor");
    assertThat(outputOf(host, BOB, "verbena status"))
        .contains("actor")
        .doesNotContain("rping", "LISTEN");
    assertThat(host.prepare("verbena status")).contains("actor", "rping");

    String ping = "verbena run rping -c -V -v -C %d -a 10.47.0.%d";
    List<Sandbox.Script> clients =
        List.of(
            host.startAs(ALICE, ping.formatted(300, 2)), host.startAs(BOB, ping.formatted(300, 2)));
    clients.forEach(client -> assertThat(client.finish()).contains("rdma-ping-299"));
    assertThat(host.prepare("ip netns exec far " + ping.formatted(3, 1))).contains("rdma-ping-2");
    server.finish();
    assertThat(holder.finish()).doesNotContain("verbena: ");
  }

  @Test
  void onlyRootRunsOrStopsIt(Sandbox host) {
    assertThat(outputOf(host, ALICE, "verbena daemon --system")).contains("Only root can run");
    Sandbox.Script service = startService(host, "");
    assertThat(host.attemptAs(ALICE, "verbena stop"))
        .isEqualTo(new ProcessResult(1, "verbena: Only root can stop the system service.\n"));
    assertThat(outputOf(host, ALICE, "verbena daemon")).contains("The system service is running");
    assertThat(outputOf(host, ALICE, "verbena run --metrics 9100 actor work"))
        .contains("Only its administrator")
        .doesNotContain("passed");
    assertThat(
            host.prepare(
                "verbena run credentials change_fork_open setuid | cat; verbena stop; ls /dev/shm"))
        .isEqualTo("passed\nhome\n");
    service.finish();
  }

  @Test
  void itsNameCountsOnlyIfRootHoldsIt(Sandbox host) {
    host.startAs(
            BOB,
            """
            /usr/bin/python3 -c '
            import socket
            held = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
            held.bind("\\0verbena/system")
            held.listen(0)
            input("ready")'
            """)
        .awaitOutput("ready");
    assertThat(outputOf(host, ALICE, "verbena run actor work; verbena run actor work"))
        .isEqualTo("passed\npassed\n");
    assertThat(outputOf(host, ROOT, "verbena daemon --system")).contains("socket is in use");
  }

  @Test
  void itDoesNotStartWithoutTheStandardPort(Sandbox host) {
    Sandbox.Script holder = ready(host, ALICE, "actor hold");
    assertThat(outputOf(host, ROOT, "verbena daemon --system")).contains("needs UDP port 4791");
    holder.finish();
  }

  @Test
  void aUserWhoTakesAllTheyCanLeavesRoomForAnother(Sandbox host) {
    startService(host, "ulimit -n 1000; VERBENA_JAVA_OPTS=-Xmx64m");
    for (String program :
        List.of("limits greedy", "wild leaked_channels", "limits multicast_groups 1")) {
      Sandbox.Script greedy = ready(host, ALICE, program);
      assertThat(greedy.awaitOutput("ready"))
          .as(program)
          .contains("One user of the system service");
      assertThat(outputOf(host, BOB, "verbena run limits multicast_groups 2 </dev/null"))
          .contains("attached to 16\n")
          .endsWith("passed\n");
      greedy.finish();
      RunningProgram.patiently()
          .until(() -> outputOf(host, ALICE, "verbena run actor work").equals("passed\n"));
    }
  }

  @Test
  void aUserGetsAQuarterOfTheDevicesObjects(Sandbox host) {
    startService(host, "VERBENA_JAVA_OPTS=-Xmx1g");
    assertThat(outputOf(host, ALICE, "verbena run limits all_that_is_advertised cq"))
        .contains("may have 16384 completion queues", "made only 16384");
  }
}
