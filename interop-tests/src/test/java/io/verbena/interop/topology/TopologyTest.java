package io.verbena.interop.topology;

import static io.verbena.interop.run.StockProgramPairs.EXCHANGE_PORT;
import static io.verbena.interop.run.StockProgramPairs.RESULT_ROW;
import static io.verbena.interop.run.StockProgramPairs.rping;
import static io.verbena.interop.run.StockProgramPairs.symmetric;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.verbena.interop.run.ProgramPair;
import io.verbena.interop.testbed.InSandbox;
import io.verbena.interop.testbed.RunningProgram;
import io.verbena.interop.testbed.Sandbox;
import io.verbena.interop.testbed.SandboxHost;
import io.verbena.interop.testbed.ScriptedPeer;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Stock programs and a Java example, between two hosts on each kind of network. */
@InSandbox
class TopologyTest {
  /** Veth lets a train through whatever its MTU, and a wire would not. */
  private static final String NO_TRAINS = "ethtool -K eth0 tx-udp-segmentation off; ";

  private Cabling both;
  private SandboxHost a;
  private SandboxHost b;

  @BeforeEach
  void makeHosts(Sandbox sandbox) {
    both = Cabling.in(sandbox);
    a = both.a();
    b = both.b();
  }

  /** A program that has no rdma_cm takes the first device, and so has to be told of another. */
  private static ProgramPair pingpong(String options) {
    return symmetric("ibv_rc_pingpong -g 1 -n 20 -c " + options, EXCHANGE_PORT, "\n20 iters in");
  }

  private static ProgramPair writeBandwidth() {
    return symmetric("ib_write_bw -R -F -n 20 -s 16384", ProgramPair.THROUGH_CM, RESULT_ROW);
  }

  private static void assertAllPass(
      SandboxHost client, SandboxHost server, String address, String pingpongOptions) {
    assertPass(client, server, address, pingpong(pingpongOptions), rping(), writeBandwidth());
    assertExamplePasses(client, server, address);
  }

  private static void assertPass(
      SandboxHost client, SandboxHost server, String address, ProgramPair... pairs) {
    for (ProgramPair pair : pairs) {
      pair.assertPasses(server.at(address), client.at(""));
    }
  }

  private static void assertExamplePasses(SandboxHost client, SandboxHost server, String address) {
    String example = client.java("io.verbena.examples.FileCopy");
    RunningProgram receiver = server.start(example + " receive " + address + " copy");
    receiver.awaitOutput("Waiting on");
    client.run("head -c 100000 /dev/urandom >file; " + example + " send " + address + " file");
    ProgramPair.assertHealthy(receiver.awaitEnd());
    server.run("cmp file copy && rm copy");
  }

  @Test
  void aRouter() {
    both.route();
    assertAllPass(a, b, "10.47.2.2", "");
  }

  @Test
  void aBridgeWithNoDefaultRouteBesideAnotherInterface() {
    Cabling.addBridge(a, "docker0", "172.17.0.1/16");
    both.cable("eth0");
    both.configure(
        "ip link add br0 up type bridge; ip link set eth0 master br0; ip address add 10.47.1.$n/24 dev br0");
    Cabling.addBridge(b, "storage", "10.47.9.2/24");
    a.awaitUp("br0");
    b.awaitUp("br0");
    assertAllPass(a, b, "10.47.1.2", "");
  }

  /** Starts noting the interface and source address of each RoCE packet that leaves a host. */
  private void watchDepartures() {
    both.configure(
        """
        nft 'add table watch { set seen { type ifname . ipv4_addr; flags dynamic; };
          chain out { type filter hook postrouting priority 0; oifname != lo udp dport 4791 add @seen { oifname . ip saddr }; }; }'
        """);
  }

  private static List<String> takeDepartures(SandboxHost host) {
    return Pattern.compile("\"(\\w+)\" \\. ([\\d.]+)")
        .matcher(host.configure("nft list set watch seen; nft flush set watch seen"))
        .results()
        .map(found -> found.group(2) + " by " + found.group(1))
        .toList();
  }

  @Test
  void twoNicsOnTwoSubnets() {
    both.cable("eth0", 1);
    both.cable("eth1", 2);
    both.configure("ip route add default via 10.47.1.254");
    watchDepartures();
    assertAllPass(a, b, "10.47.2.2", "-d rxe1");
    assertThat(takeDepartures(a)).containsExactly("10.47.2.1 by eth1");
    assertThat(takeDepartures(b)).containsExactly("10.47.2.2 by eth1");
    for (String counter :
        List.of("packets_sent", "packets_received", "bytes_sent", "bytes_received")) {
      assertThat(a.counter("rxe0", counter)).as(counter).isZero();
      assertThat(a.counter("rxe1", counter)).as(counter).isPositive();
    }

    long onSecond = a.counter("rxe1", "packets_sent");
    assertAllPass(a, b, "10.47.1.2", "");
    assertThat(takeDepartures(a)).containsExactly("10.47.1.1 by eth0");
    assertThat(a.counter("rxe0", "packets_sent")).isPositive();
    assertThat(a.counter("rxe1", "packets_sent")).isEqualTo(onSecond);
  }

  /** Linux's own choice would be eth0 for every packet. */
  @Test
  void twoNicsOnOneSubnet() {
    SandboxHost lan = SandboxHost.add(both.sandbox(), "switch");
    for (String link : List.of("eth0", "eth1")) {
      a.cable(link, lan, "to-a-" + link);
      b.cable(link, lan, "to-b-" + link);
    }
    lan.configure(
        "ip link add br0 up type bridge; for port in to-{a,b}-eth{0,1}; do ip link set $port master br0; done");
    both.configure("ip address add 10.47.1.$n/24 dev eth0; ip address add 10.47.1.1$n/24 dev eth1");
    watchDepartures();
    assertPass(a, b, "10.47.1.2", pingpong("-d rxe1"));
    assertThat(takeDepartures(a)).containsExactly("10.47.1.11 by eth1");
    assertThat(takeDepartures(b)).containsExactly("10.47.1.12 by eth1");

    assertAllPass(a, b, "10.47.1.12", "");
    assertThat(takeDepartures(a)).containsExactly("10.47.1.1 by eth0");
    assertThat(takeDepartures(b))
        .containsExactlyInAnyOrder("10.47.1.2 by eth0", "10.47.1.12 by eth1");
  }

  @Test
  void ipv6Alone() {
    both.cable("eth0");
    both.configure(
        "ip address add fe80::$n/64 dev eth0 nodad; ip address add fd00:47::$n/64 dev eth0 nodad; ip address del 127.0.0.1/8 dev lo");
    Path perftest = both.sandbox().newerPerftest();
    String command = perftest + "/run ib_write_bw -R -F -n 20 -s 16384 --ipv6 --ipv6-addr";
    assertPass(
        a,
        b,
        "fd00:47::2",
        pingpong(""),
        rping(),
        symmetric(command, ProgramPair.THROUGH_CM, RESULT_ROW));
    assertExamplePasses(a, b, "fd00:47::2");
  }

  /** Puts an interface named upper, with 10.47.2.N, over eth0. */
  private void stack(String type, String arguments) {
    assumeTrue(a.hasLinkType(type), "This kernel has no interfaces of type " + type + ".");
    both.cable("eth0", 1);
    both.configure(
        "ip link add upper up %s; ip address add 10.47.2.$n/24 dev upper".formatted(arguments));
    a.awaitUp("upper");
    b.awaitUp("upper");
  }

  @Test
  void aVlan() {
    stack("vlan", "link eth0 type vlan id 47");
    assertAllPass(a, b, "10.47.2.2", "-d rxe1");
    assertThat(a.run("verbena run cat /sys/class/infiniband/rxe{0,1}/node_guid").lines())
        .hasSize(2)
        .doesNotHaveDuplicates();
  }

  @Test
  void aVxlan() {
    stack("vxlan", "type vxlan id 47 dev eth0 remote 10.47.1.$((3 - n)) dstport 4789");
    assertAllPass(a, b, "10.47.2.2", "-d rxe1");
  }

  @Test
  void aBond() {
    assumeTrue(a.hasLinkType("bond"), "This kernel has no interfaces of type bond.");
    both.cable("eth0");
    both.cable("eth1");
    both.configure(
        """
        ip link add team type bond mode balance-xor
        for port in eth0 eth1; do ip link set $port down; ip link set $port master team; done
        ip address add 10.47.1.$n/24 dev team; ip link set team up
        """);
    a.awaitUp("team");
    b.awaitUp("team");
    assertAllPass(a, b, "10.47.1.2", "");
  }

  @Test
  void unequalMtus() {
    both.cable("eth0", 1);
    both.configure(NO_TRAINS + "ip link set eth0 mtu $((n == 1 ? 9000 : 1500))");
    assertAllPass(a, b, "10.47.1.2", "");
    assertAllPass(b, a, "10.47.1.1", "");
  }

  @Test
  void jumboInterfacesWithNarrowRoutes() {
    both.route();
    both.configure(
        NO_TRAINS + "ip link set eth0 mtu 9001; ip route change default via 10.47.$n.254 mtu 1500");
    assertAllPass(a, b, "10.47.2.2", "");
  }

  /** A program holds each daemon, so that no new one can take its place. */
  @Test
  void anAddressThatComesAfterTheDaemon() {
    both.cable("eth0");
    b.configure("ip address add fe80::2/64 dev eth0 nodad");
    List<ScriptedPeer> holders = List.of(a.startC(), b.startC());
    holders.getLast().order("listen", 7471);
    both.configure("ip address add 10.47.1.$n/24 dev eth0");
    assertAllPass(a, b, "10.47.1.2", "");
    holders.getFirst().reach("10.47.1.2", 7471);
  }

  /** The other address looks more like the server's, which has no route back to it. */
  @Test
  void perfSendsFromTheRoutesInterfaceAndSourceAddress() {
    both.cable("eth0", 1);
    both.cable("eth1", 2);
    a.configure(
        "ip route add default via 10.47.1.254; ip address add 192.0.2.1/32 dev eth1; ip route add 192.0.2.2 via 10.47.2.2 src 10.47.2.1");
    b.configure("ip address add 192.0.2.2/32 dev eth1");
    watchDepartures();
    b.start("verbena perf --listen").awaitOutput("listening on");
    a.run("verbena perf write 192.0.2.2 --verify --warmup 0 --seconds 0.1");
    assertThat(takeDepartures(a)).containsExactly("10.47.2.1 by eth1");
  }

  /** A VLAN has the link-local address of its parent. */
  @Test
  void twoLinksWithTheSameLinkLocalAddresses() {
    both.cable("eth0", 1);
    both.cable("eth1", 2);
    both.configure("for link in eth0 eth1; do ip address add fe80::$n/64 dev $link nodad; done");
    both.configure(
        "nft 'add table ip6 only { chain out { type filter hook output priority 0; oifname eth0 drop; }; }'");
    assertPass(a, b, "10.47.1.2", pingpong("-d rxe1 -g 0"));
    assertPass(a, b, "fe80::2%eth1", rping());
    assertExamplePasses(a, b, "fe80::2%eth1");
  }
}
