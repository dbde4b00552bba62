package io.verbena.interop.topology;

import static io.verbena.interop.testbed.RunningProgram.patiently;
import static org.assertj.core.api.Assertions.assertThat;

import io.verbena.interop.testbed.InSandbox;
import io.verbena.interop.testbed.Sandbox;
import io.verbena.interop.testbed.SandboxHost;
import io.verbena.interop.testbed.ScriptedPeer;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** What a C program and a Java program see when their host changes under them. */
@InSandbox
class HostChangeTest {
  private static final int PORT = 7471;

  private SandboxHost host;
  private SandboxHost far;
  private ScriptedPeer c;
  private ScriptedPeer java;

  @BeforeEach
  void startPrograms(Sandbox sandbox) {
    Cabling both = Cabling.in(sandbox);
    host = both.a();
    far = both.b();
    both.cable("eth0", 1);
    host.configure("ip address add fe80::1/64 dev eth0 nodad");
    c = host.startC();
    java = host.startJava();
  }

  private void assertBothAnswer(String question, String answer) {
    assertThat(c.ask(question)).as("C's " + question).isEqualTo(answer);
    assertThat(java.ask(question)).as("Java's " + question).isEqualTo(answer);
  }

  /** Asks a C program that starts now. */
  private String askNew(String question) {
    ScriptedPeer fresh = host.startC();
    String answer = fresh.ask(question);
    fresh.finish();
    return answer;
  }

  @Test
  void aPulledCableTakesThePortDownUntilItIsBack() {
    far.startC().order("listen", PORT);
    List.of(c, java).forEach(peer -> peer.reach("10.47.1.2", PORT));

    far.configure("ip link set eth0 down");
    assertBothAnswer("event", "PORT_ERROR");
    assertBothAnswer("state", "DOWN");
    assertThat(askNew("state")).isEqualTo("DOWN");
    assertThat(host.run("verbena run cat /sys/class/infiniband/rxe0/ports/1/state"))
        .isEqualTo("1: DOWN\n");

    far.configure("ip link set eth0 up");
    assertBothAnswer("event", "PORT_ACTIVE");
    assertBothAnswer("state", "ACTIVE");
    assertThat(askNew("state")).isEqualTo("ACTIVE");
    host.awaitUp("eth0");
    far.awaitUp("eth0");
    assertBothAnswer("check " + PORT, "ok");
  }

  @Test
  void addressesComeAndGoAndTheOthersKeepTheirIndexes() {
    host.configure("ip address add 10.47.2.1/24 dev eth0");
    assertBothAnswer("event", "GID_CHANGE");
    host.configure("ip address add 10.47.3.1/24 dev eth0");
    assertBothAnswer("event", "GID_CHANGE");
    assertGidsEndWith(" 1=10.47.1.1 2=10.47.2.1 3=10.47.3.1");

    host.configure("ip address del 10.47.2.1/24 dev eth0");
    assertBothAnswer("event", "GID_CHANGE");
    assertThat(List.of(c.ask("gids"), askNew("gids")))
        .containsOnly("0=fe80::1 1=10.47.1.1 3=10.47.3.1");
    assertThat(java.ask("gids")).contains(" 1=10.47.1.1 ").endsWith(" 3=10.47.3.1");

    host.configure("ip address add 10.47.4.1/24 dev eth0");
    assertBothAnswer("event", "GID_CHANGE");
    assertGidsEndWith(" 1=10.47.1.1 2=10.47.4.1 3=10.47.3.1");

    far.configure("ip address add 10.47.4.2/24 dev eth0");
    ScriptedPeer caller = far.startC();
    c.order("listen", PORT);
    java.order("listen", PORT + 1);
    caller.reach("10.47.4.1", PORT);
    caller.reach("10.47.4.1", PORT + 1);
  }

  private void assertGidsEndWith(String entries) {
    assertThat(List.of(c.ask("gids"), askNew("gids"), java.ask("gids")))
        .allSatisfy(gids -> assertThat(gids).endsWith(entries));
  }

  /** No event tells of it, on rxe either. */
  @Test
  void theActiveMtuFollowsTheInterfaces() {
    assertBothAnswer("mtu", "1024");
    host.configure("ip link set eth0 mtu 9000");
    assertThat(askNew("mtu")).isEqualTo("4096");
    patiently().untilAsserted(() -> assertBothAnswer("mtu", "4096"));
    host.configure("ip link set eth0 mtu 2200");
    patiently().untilAsserted(() -> assertBothAnswer("mtu", "2048"));
  }

  @Test
  void aTentativeAddressIsNotYetUsable() {
    host.configure(
        """
        echo 1000 >/proc/sys/net/ipv6/conf/eth0/dad_transmits
        ip address add fd00:47::1/64 dev eth0; ip address add fd00:48::1/64 dev eth0 nodad
        """);
    assertThat(java.ask("usable")).contains("10.47.1.1", "fd00:48:").doesNotContain("fd00:47:");
  }

  /** A tunnel's interface does that when it connects anew, and so gets another index. */
  @Test
  void anInterfaceThatIsDeletedAndMadeAgainServesItsListeners() {
    c.order("listen", PORT);
    java.order("listen", PORT + 1);
    host.configure("ip link del eth0");
    patiently().untilAsserted(() -> assertBothAnswer("state", "DOWN"));

    host.cable("eth0", far, "eth0");
    far.configure("ip address add 10.47.1.2/24 dev eth0");
    host.configure("ip address add 10.47.1.1/24 dev eth0");
    patiently().untilAsserted(() -> assertBothAnswer("state", "ACTIVE"));
    ScriptedPeer caller = far.startC();
    caller.reach("10.47.1.1", PORT);
    caller.reach("10.47.1.1", PORT + 1);
  }

  @Test
  void anAddressThatWasTentativeWorksOnceItIsSettled() {
    far.configure("ip address add fd00:47::2/64 dev eth0 nodad");
    host.configure("ip address add fd00:47::1/64 dev eth0");
    far.startJava().order("listen", PORT);
    patiently().until(() -> host.run("ip address show tentative").isEmpty());
    List.of(c, java).forEach(peer -> peer.reach("fd00:47::2", PORT));
  }
}
