package io.verbena.interop.fabric;

import static io.verbena.interop.run.StockProgramPairs.EXCHANGE_PORT;
import static io.verbena.interop.run.StockProgramPairs.symmetric;
import static org.assertj.core.api.Assertions.assertThat;

import io.verbena.interop.testbed.OnTwoHosts;
import io.verbena.interop.testbed.RunningFabric;
import io.verbena.interop.testbed.RunningFabric.Node;
import io.verbena.interop.testbed.RunningProgram;
import io.verbena.interop.testbed.TwoHosts;
import java.io.IOException;
import java.nio.file.Files;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** The tools of infiniband-diags, on a tree of two spines, four leaves and eight hosts. */
@OnTwoHosts
class DiagnosticsTest {
  private static RunningFabric fabric;
  private static Node near;
  private static Node far;

  @BeforeAll
  static void start(TwoHosts hosts) {
    fabric = RunningFabric.on(hosts.a(), "fat-tree:4");
    near = fabric.node("H0");
    far = fabric.node("H7");
  }

  @AfterAll
  static void stop() {
    if (fabric != null) {
      fabric.close();
    }
  }

  /** Runs a tool on H0, which must neither fail nor warn. */
  @SuppressWarnings("AnnotateFormatMethod")
  private static String tool(String format, Object... arguments) {
    String output = near.run(("/usr/sbin/" + String.format(format, arguments)).split(" ", -1));
    assertThat(output).doesNotContain("ibwarn", "verbena: ");
    return output;
  }

  private static String find(String text, String pattern) {
    Matcher matcher = Pattern.compile(pattern).matcher(text);
    assertThat(matcher.find()).as("%s in %s", pattern, text).isTrue();
    return matcher.group(1);
  }

  @Test
  void ibstatAndDevinfoShowWhatTheSubnetManagerSet() {
    String info = tool("smpquery -D portinfo 0");
    String lid = find(info, "(?m)^Lid:\\.+(\\d+)");
    String smLid = find(info, "SMLid:\\.+(\\d+)");

    assertThat(tool("ibstat").lines().map(String::strip))
        .contains("State: Active", "Physical state: LinkUp", "Rate: 40", "Link layer: InfiniBand")
        .contains("Base lid: " + lid, "SM lid: " + smLid)
        .contains("Port GUID: " + find(tool("smpquery -D nodeinfo 0"), "PortGuid:\\.+(\\w+)"));
    assertThat(near.run("ibv_devinfo", "-v"))
        .containsPattern("link_layer:\\s+InfiniBand")
        .containsPattern("port_lid:\\s+" + lid + "\n")
        .containsPattern("sm_lid:\\s+" + smLid + "\n")
        .containsPattern("GID\\[ +0]:\\s+fe80:");
  }

  @Test
  void whatIbnetdiscoverPrintsLoadsBackAsTheSameFabric(TwoHosts hosts) throws IOException {
    String found = tool("ibnetdiscover");
    assertThat(found.lines()).filteredOn(line -> line.startsWith("Switch")).hasSize(6);
    assertThat(found.lines()).filteredOn(line -> line.startsWith("Ca")).hasSize(8);
    Files.writeString(hosts.b().home().resolve("found.net"), found);

    try (RunningFabric copy = RunningFabric.on(hosts.b(), "found.net")) {
      assertThat(withoutDateAndLids(copy.node("H0").run("/usr/sbin/ibnetdiscover")))
          .isEqualTo(withoutDateAndLids(found));
    }
  }

  private static String withoutDateAndLids(String topology) {
    return topology.replaceAll("generated on .*|lid \\d+", "");
  }

  @Test
  void iblinkinfoListsBothEndsOfEveryCable() {
    assertThat(tool("iblinkinfo -l").lines())
        .hasSize(2 * 16)
        .allMatch(line -> line.matches(".*4X +10.0 Gbps Active/ +LinkUp.*"));
  }

  @Test
  void ibtracertFollowsWhatIbrouteShows() {
    int lid = far.lid();
    String trace = tool("ibtracert %d %d", near.lid(), lid);
    assertThat(trace).containsPattern("(?s)\"H0\".*\"L0\".*\"S[01]\".*\"L3\".*\"H7\"");

    int uplink = Integer.parseInt(find(trace, "\\[(\\d+)] -> switch port .*\"S[01]\""));
    assertThat(tool("ibroute -D 0,1"))
        .containsPattern("0x%04x %03d : .*'H7'".formatted(lid, uplink))
        .contains("14 valid lids dumped");
  }

  @Test
  void smpqueryReadsEachAttributeByLid() {
    int lid = far.lid();
    assertThat(tool("smpquery nodedesc %d", lid)).containsPattern("\\.H7\n");
    assertThat(tool("smpquery nodeinfo %d", lid)).containsPattern("NodeType:\\.+Channel Adapter");
    assertThat(tool("smpquery portinfo %d", lid)).containsPattern("LinkState:\\.+Active");
    assertThat(tool("smpquery pkeys %d", lid)).contains("0: 0xffff");
    assertThat(tool("smpquery sl2vl %d", lid)).contains("ports: in  0, out  0:");
    assertThat(tool("smpquery vlarb %d", lid)).contains("WEIGHT");
    assertThat(tool("smpquery -D switchinfo 0,1")).containsPattern("LinearFdbTop:\\.+14");
  }

  @Test
  void perfqueryCountsTrafficAsSysfsDoesAndResets() {
    int lid = far.lid();
    long bytes = 50 * 4096;
    symmetric("ibv_rc_pingpong -n 50 -s 4096", EXCHANGE_PORT, "50 iters in")
        .assertPasses(near, far);

    long words = Long.parseLong(find(tool("perfquery -x %d 1", lid), "PortRcvData:\\.+(\\d+)"));
    assertThat(4 * words).isBetween(bytes, 4 * far.counter("port_rcv_data"));

    tool("perfquery -R -x %d 1", lid);
    assertThat(4 * Long.parseLong(find(tool("perfquery -x %d 1", lid), "PortRcvData:\\.+(\\d+)")))
        .isLessThan(bytes);
    assertThat(tool("perfquery %d 1", lid)).containsPattern("PortRcvErrors:\\.+0\n");
  }

  @Test
  void ibpingIsAnsweredOnlyWhileItsServerRuns() {
    String ping = "/usr/sbin/ibping -c 1 -t 200 -L " + far.lid();
    assertThat(near.start(ping).awaitEnd().output()).contains("0 received");

    far.start("/usr/sbin/ibping -S");

    RunningProgram.patiently()
        .untilAsserted(
            () ->
                assertThat(near.start(ping).awaitEnd().output())
                    .contains("Pong from", "1 received"));
  }
}
