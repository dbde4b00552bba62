package io.verbena.interop.fabric;

import static org.assertj.core.api.Assertions.assertThat;

import io.verbena.interop.run.StockProgramPairs;
import io.verbena.interop.testbed.Capture;
import io.verbena.interop.testbed.Host;
import io.verbena.interop.testbed.OnTwoHosts;
import io.verbena.interop.testbed.ProcessResult;
import io.verbena.interop.testbed.RunningFabric;
import io.verbena.interop.testbed.RunningFabric.Node;
import io.verbena.interop.testbed.RunningProgram;
import io.verbena.interop.testbed.TwoHosts;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/**
 * Faulty cables, and captures of them, on a fabric whose spine S1 and leaves L2 and L3 are in
 * another namespace.
 */
@OnTwoHosts
class FaultsTest {
  private static RunningFabric fabric;
  private static String nodes;

  @BeforeAll
  static void start(TwoHosts hosts) {
    fabric = RunningFabric.split(hosts, "L0,L1,S0", "L2,L3,S1", "fat-tree:4");
    nodes = fabric.command("nodes");
  }

  @AfterAll
  static void stop() {
    if (fabric != null) {
      fabric.close();
    }
  }

  private static long number(String text, String pattern) {
    Matcher matcher = Pattern.compile(pattern).matcher(text);
    assertThat(matcher.find()).as("%s in %s", pattern, text).isTrue();
    return Long.parseLong(matcher.group(1));
  }

  private static long counter(String node, int port, String name) {
    Node asker = fabric.node("H1");
    long lid = number(nodes, "(?m)^" + node + " +\\w+ +\\S+ +(\\d+)");
    return number(
        asker.start("/usr/sbin/perfquery %d %d".formatted(lid, port)).awaitEnd().output(),
        name + ":\\.+(\\d+)");
  }

  /** The port of L0 by which H0's packets go to a LID. */
  private static int uplink(int lid) {
    return (int)
        number(
            fabric.node("H1").run("/usr/sbin/ibroute", "-D", "0,1"),
            "0x%04x (\\d+) :".formatted(lid));
  }

  @Test
  void cuttingTheLinkOfAVerifiedStreamLosesNoByteAndNoConnection(TwoHosts hosts) {
    int lid = fabric.node("H6").lid();
    RunningProgram listener = hosts.b().startCommand("perf", "--listen", "--node", "H6");
    listener.awaitOutput("listening on");
    // perf connects with the usual ACK timeout, 14, and 7 retries.
    Host.Program client =
        hosts
            .a()
            .startCommand(
                "perf",
                "write",
                "H6",
                "--node",
                "H0",
                "--verify",
                "--warmup",
                "0",
                "--seconds",
                "20",
                "--json");
    RunningProgram.patiently().until(() -> counter("L0", 1, "PortRcvPkts") > 2000);
    int port = uplink(lid);
    long before = counter("L0", port, "PortXmitPkts");
    RunningProgram.patiently().until(() -> counter("L0", port, "PortXmitPkts") > before + 1000);

    assertThat(fabric.command("link", "L0:" + port, "down")).contains("pulled out");
    RunningProgram.patiently().until(() -> uplink(lid) != port);
    int other = uplink(lid);
    long moved = counter("L0", other, "PortXmitPkts");
    ProcessResult outcome = client.awaitEnd();
    assertThat(outcome.status()).as(outcome.output()).isZero();
    assertThat(outcome.output()).contains("\"verified\":true");
    assertThat(counter("L0", other, "PortXmitPkts"))
        .as("the stream went on by the other spine")
        .isGreaterThan(moved + 1000);

    fabric.command("link", "L0:" + port, "up");
    RunningProgram.patiently()
        .untilAsserted(() -> assertThat(fabric.command("link", "L0:" + port)).contains("ACTIVE"));
  }

  @Test
  void badPacketsShowInPerfquery() {
    Node from = fabric.node("H2");
    assertThat(from.start("/usr/sbin/ibping -c 1 -t 50 -L 999").awaitEnd().output())
        .contains("0 received");
    assertThat(counter("L1", 1, "PortRcvSwitchRelayErrors")).isPositive();

    assertThat(fabric.command("link", "H2", "--corrupt", "100%")).contains("corrupt 100%");
    assertThat(from.start("/usr/sbin/ibping -c 1 -t 50 -L 1").awaitEnd().output())
        .contains("0 received");
    fabric.command("link", "H2", "--corrupt", "0");
    assertThat(counter("L1", 1, "PortRcvErrors")).isPositive();
  }

  @Test
  void tsharkDecodesACaptureAsInfiniBand(TwoHosts hosts) {
    Host.Program capture = hosts.a().startCommand("fabric", "capture", "H3", "link.pcap");
    capture.awaitOutput("capturing");
    StockProgramPairs.rping().assertPasses(fabric.node("H4"), fabric.node("H3"));
    fabric.node("H3").run("/usr/sbin/smpquery", "-D", "nodeinfo", "0,1");
    capture.terminate();
    assertThat(capture.awaitEnd().output()).contains("packets captured");

    List<Integer> lids = List.of(fabric.node("H3").lid(), fabric.node("H4").lid());
    Path file = hosts.a().home().resolve("link.pcap");
    String summary = String.join("\n", Capture.tshark(file, "infiniband", "_ws.col.Info"));
    assertThat(Capture.tshark(file, "_ws.malformed or not infiniband.lrh", "frame.number"))
        .isEmpty();
    assertThat(summary)
        .contains(
            "SubnAdmGetResp(PathRecord)",
            "CM: ConnectRequest",
            "CM: ConnectReply",
            "RC Send Only",
            "RC RDMA Read Request",
            "RC RDMA Write Only",
            "RC Acknowledge",
            "SubnGetResp(NodeInfo)");
    assertThat(
            Capture.tshark(
                file, "infiniband.bth.opcode == 10", "infiniband.lrh.slid", "infiniband.lrh.dlid"))
        .isNotEmpty()
        .allSatisfy(
            line ->
                assertThat(Stream.of(line.split(" ", -1)).map(Integer::decode))
                    .hasSameElementsAs(lids));
  }
}
