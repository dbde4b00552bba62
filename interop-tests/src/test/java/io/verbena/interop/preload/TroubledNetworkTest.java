package io.verbena.interop.preload;

import static org.assertj.core.api.Assertions.assertThat;

import io.verbena.interop.testbed.Checkout;
import io.verbena.interop.testbed.InSandbox;
import io.verbena.interop.testbed.RunningProgram;
import io.verbena.interop.testbed.Sandbox;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Slow links, dead hosts and dead routes, between the sandbox and a second host within it. */
@InSandbox
class TroubledNetworkTest {
  private static final int ROOT = 0;
  private static final String RUN = "VERBENA_INTERFACE=eth0 verbena run ";
  private static final String NEW_HOST =
      "mount -t tmpfs none /run; ip netns add b; b='ip netns exec b'; $b ip link set lo up\n";

  /** ARP asks on and on, so packets for a dead host stay in this one for the whole test. */
  private static final String ONE_LINK =
      """
      ip link add eth0 type veth peer name eth0 netns b
      ip addr add 10.47.93.1/24 dev eth0; $b ip addr add 10.47.93.2/24 dev eth0
      ip link set eth0 up; $b ip link set eth0 up
      echo 1000 >/proc/sys/net/ipv4/neigh/eth0/mcast_solicit
      """;

  /** Each device is on an interface that leads nowhere, and is reached over way1 or way2. */
  private static final String TWO_ROUTES =
      """
      for way in way1 way2; do ip link add $way type veth peer name $way netns b; done
      set_up() {
        $3 ip link add eth0 type veth peer name stub
        $3 ip addr add 10.47.93.$1/32 dev eth0
        for n in 1 2; do $3 ip addr add 10.47.$n.$1/24 dev way$n; done
        for link in eth0 stub way1 way2; do $3 ip link set $link up; done
        $3 sh -c 'cd /proc/sys/net/ipv4; echo 1 >fib_multipath_hash_policy; echo 0 | tee conf/*/rp_filter'
        $3 ip route add 10.47.93.$2 nexthop via 10.47.1.$2 nexthop via 10.47.2.$2
      }
      set_up 1 2; set_up 2 1 "$b"
      """;

  private static final String SLOW_DOWN =
      "tc qdisc add dev eth0 root tbf rate 100mbit burst 128kb latency 20ms\n";
  private static final List<String> BOTH_HOSTS = List.of("", "ip netns exec b ");

  private static void build(Sandbox host, String network) {
    host.prepare(NEW_HOST + network);
    RunningProgram.patiently()
        .until(() -> !host.prepare("ip -br link; ip -n b -br link").contains("DOWN"));
  }

  private static String assertPasses(Sandbox host, String name) {
    String output = host.prepare(RUN + "network " + name);
    assertThat(output).endsWith("passed\n");
    return output;
  }

  /** Gives a host a table with one rule for the RoCE packets that reach it. */
  private static void addRule(Sandbox host, String on, String table, String rule) {
    host.prepare(
        on
            + "nft 'add table %s { chain in { type filter hook prerouting priority 0; udp dport 4791 %s; }; }'"
                .formatted(table, rule));
  }

  private static long counted(Sandbox host, String on, String table) {
    String listing = host.prepare(on + "nft list table " + table);
    return Long.parseLong(listing.replaceAll("(?s).*packets (\\d+).*", "$1"));
  }

  @Test
  void deadNeighboursHoldUpNobodyAndAreNamed(Sandbox host) {
    build(host, ONE_LINK);
    assertPasses(host, "dead_neighbours");
    assertThat(assertPasses(host, "silent_host 99"))
        .contains("does not answer ARP")
        .doesNotContain("firewall", "port is closed");
    assertThat(assertPasses(host, "datagrams_to_dead_and_live_hosts")).isEqualTo("passed\n");
  }

  @Test
  void aClosedPortIsNamed(Sandbox host) {
    build(host, ONE_LINK);
    assertThat(assertPasses(host, "silent_host 2"))
        .contains("UDP port is closed")
        .doesNotContain("firewall", "ARP");
  }

  @ParameterizedTest
  @ValueSource(strings = {"ib_write_bw", "ib_read_bw"})
  void hundredsOfQueuePairsShareASlowLink(String program, Sandbox host) {
    build(host, ONE_LINK + SLOW_DOWN + "$b " + SLOW_DOWN);
    String command = RUN + program + " -x 1 -q 256 -s 16384 -t 6 -n 6";
    Sandbox.Script server = host.startAs(ROOT, "ip netns exec b env " + command);
    RunningProgram.patiently().until(() -> host.prepare("ss -N b -Hltn").contains(":18515"));
    assertThat(host.prepare(command + " 10.47.93.2"))
        .contains("BW average")
        .doesNotContain("verbena: ");
    server.finish();
  }

  @Test
  void aFloodOfDatagramsLosesNothingInItsHost(Sandbox host) {
    build(host, ONE_LINK + SLOW_DOWN + "ethtool -K eth0 tx-udp-segmentation off");
    addRule(host, BOTH_HOSTS.getLast(), "flood", "udp length 1056 counter");
    assertPasses(host, "flood_of_datagrams 10000");
    RunningProgram.patiently()
        .untilAsserted(
            () -> assertThat(counted(host, BOTH_HOSTS.getLast(), "flood")).isEqualTo(10000));
  }

  @Test
  void connectionsHaveTheirOwnSourcePortsButNotEndlessSockets(Sandbox host) {
    build(host, ONE_LINK);
    assertPasses(host, "source_ports_are_those_of_linux");
    assertPasses(host, "sockets_are_bounded");
  }

  @Test
  void connectionsUseBothRoutesAndSurviveTheLossOfOne(Sandbox host) {
    build(host, TWO_ROUTES);
    List<String> ways = List.of("way1", "way2");
    for (String on : BOTH_HOSTS) {
      // A WRITE's first packet, or a READ response's, comes only from a connection.
      ways.forEach(way -> addRule(host, on, way, "iifname " + way + " @th,64,8 { 6, 13 } counter"));
    }
    Sandbox.Script program = host.startAs(ROOT, RUN + "network connections_outlast_a_change");
    program.awaitOutput("ready");
    for (String on : BOTH_HOSTS) {
      assertThat(ways).allSatisfy(way -> assertThat(counted(host, on, way)).isPositive());
      addRule(host, on, "dead", "iifname way2 counter drop");
    }
    assertThat(program.finish()).isEqualTo("ready\npassed\n");
    assertThat(counted(host, BOTH_HOSTS.getLast(), "dead")).isPositive();
  }

  /** Silence would be reported in seconds, after all of a connection's patience. */
  @Test
  void aConnectionToAKilledProcessEndsAfterTheUsualRetries(Sandbox host) {
    String java =
        "$JAVA_HOME/bin/java -XX:TieredStopAtLevel=1 --enable-native-access=ALL-UNNAMED -cp \"$(verbena --classpath)\" "
            + Checkout.MODULE.resolve("src/test/programs/KilledPeer.java");
    host.startAs(ROOT, "echo $$ >pid; exec " + java).awaitOutput("ready");
    assertThat(host.prepare(java + " $(<pid)"))
        .containsPattern("in \\d+ tries")
        .contains("UDP port is closed");
  }
}
