package io.verbena.interop.topology;

import static io.verbena.interop.testbed.RunningProgram.patiently;
import static org.assertj.core.api.Assertions.assertThat;

import io.verbena.interop.run.ProgramPair;
import io.verbena.interop.testbed.InSandbox;
import io.verbena.interop.testbed.RunningProgram;
import io.verbena.interop.testbed.Sandbox;
import io.verbena.interop.testbed.SandboxHost;
import io.verbena.interop.testbed.ScriptedPeer;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Which interfaces get a device, and which device a connection or a group gets. */
@InSandbox
class InterfaceChoiceTest {
  private Cabling both;
  private SandboxHost host;

  @BeforeEach
  void makeHosts(Sandbox sandbox) {
    both = Cabling.in(sandbox);
    host = both.a();
    both.cable("eth0", 1);
    both.cable("eth1", 2);
  }

  /** One file of each of a new program's devices, from rxe0 on. */
  private static List<String> ofEachDevice(SandboxHost on, String options, String file) {
    return on.run(
            "verbena run %s bash -c 'cat /sys/class/infiniband/rxe*/%s'".formatted(options, file))
        .lines()
        .toList();
  }

  private List<String> interfaces(String options) {
    return ofEachDevice(host, options, "parent");
  }

  @Test
  void theBestDefaultRouteGivesTheFirstDevice() {
    host.configure("ip route add 0.0.0.0/1 via 10.47.2.2");
    assertThat(interfaces("")).containsExactly("eth0", "eth1");
    host.configure(
        "ip address add fd00:47::1/64 dev eth1 nodad; ip -6 route add default via fd00:47::2");
    assertThat(interfaces("")).containsExactly("eth1", "eth0");
    host.configure("ip route add default via 10.47.1.2 metric 200");
    assertThat(interfaces("")).containsExactly("eth0", "eth1");
    host.configure("ip route add default via 10.47.2.2 metric 100");
    assertThat(interfaces("")).containsExactly("eth1", "eth0");
    assertThat(host.startJava().ask("gids")).contains("10.47.2.1").doesNotContain("10.47.1.1");
  }

  @Test
  void containerBridgesAndBridgePortsGetADeviceOnlyByName() {
    Cabling.addBridge(host, "docker0", "172.17.0.1/16");
    Cabling.addBridge(host, "br-0123456789ab", "172.18.0.1/16");
    Cabling.addBridge(host, "br0", "10.47.3.1/24");
    host.configure("ip link set eth1 master br0");
    assertThat(interfaces("")).containsExactly("eth0", "br0");
    assertThat(interfaces("--interface docker0,eth1")).containsExactly("docker0", "eth1");
    assertThat(interfaces("")).containsExactly("eth0", "br0");
  }

  @Test
  void aBindOnABridgeWithNoDeviceIsExplainedButLibfabricsProbeIsNot() {
    Cabling.addBridge(host, "docker0", "172.17.0.1/16");

    assertThat(host.run("verbena run fi_info -p verbs"))
        .contains("rxe0")
        .doesNotContain("verbena:");
    assertThat(host.start("verbena run rping -s -a 172.17.0.1").awaitEnd().output())
        .contains("Use `verbena run --interface docker0`");
  }

  @Test
  void eachProgramHasTheInterfacesThatItNames() {
    both.cable("eth2", 3);
    both.b().startC().order("listen", 7471);
    ScriptedPeer one = host.startC("--interface", "eth1,eth0");
    ScriptedPeer other = host.startC("--interface", "eth2,eth1");
    assertThat(interfaces("")).containsExactly("eth0", "eth1", "eth2");
    assertThat(one.ask("gids")).endsWith(" 1=10.47.2.1");
    assertThat(other.ask("gids")).endsWith(" 1=10.47.3.1");
    assertThat(one.ask("resolve 10.47.2.2")).isEqualTo("rxe0");
    assertThat(other.ask("resolve 10.47.2.2")).isEqualTo("rxe1");
    one.reach("10.47.1.2", 7471);
    other.reach("10.47.3.2", 7471);
    assertThat(
            host.start("verbena run --interface eth0 rping -c -C 1 -a 10.47.3.2")
                .awaitEnd()
                .output())
        .contains("The route to 10.47.3.2 is through eth2");
  }

  /** A VLAN has its parent's MAC, as eth1 has here. */
  @Test
  void interfacesWithNoMacOfTheirOwnStillDifferInGuid() {
    both.configure(
        """
        ip link set eth1 address $(</sys/class/net/eth0/address)
        ip tuntap add tun0 mode tun; ip address add 10.47.3.$n/24 dev tun0; ip link set tun0 up
        ip tuntap add tun1 mode tun; ip address add fe80::$n/64 dev tun1 nodad; ip link set tun1 up
        """);
    assertThat(
            Stream.of(host, both.b())
                .flatMap(
                    on ->
                        ofEachDevice(on, "--interface eth0,eth1,tun0,tun1", "node_guid").stream()))
        .hasSize(8)
        .doesNotHaveDuplicates();
  }

  @Test
  void theConnectionManagerTakesTheDeviceOfTheRoute() {
    ScriptedPeer program = host.startC();
    assertThat(program.ask("resolve 10.47.1.2")).isEqualTo("rxe0");
    assertThat(program.ask("resolve 10.47.2.2")).isEqualTo("rxe1");
    host.configure("ip route add 10.47.9.0/24 via 10.47.2.2");
    assertThat(program.ask("resolve 10.47.9.9")).isEqualTo("rxe1");
    host.configure("ip route change 10.47.9.0/24 via 10.47.1.2");
    assertThat(program.ask("resolve 10.47.9.9")).isEqualTo("rxe0");
  }

  @Test
  void aGroupIsJoinedAndSentToOnTheDevicesOwnInterface() {
    both.configure("ip route add default via 10.47.1.254");
    String mckey = "verbena run mckey -m 239.47.0.1 -C 5 -b 10.47.2.";
    RunningProgram receiver = host.start(mckey + 1);
    patiently()
        .untilAsserted(
            () ->
                assertThat(host.run("ip maddress show dev eth1"))
                    .as(receiver::output)
                    .contains("239.47.0.1"));
    assertThat(host.run("ip maddress show dev eth0")).doesNotContain("239.47.0.1");
    both.b().run(mckey + "2 -s");
    ProgramPair.assertHealthy(receiver.awaitEnd());
    assertThat(host.counter("rxe1", "packets_received")).isEqualTo(5);
    assertThat(host.counter("rxe0", "packets_received")).isZero();
  }
}
