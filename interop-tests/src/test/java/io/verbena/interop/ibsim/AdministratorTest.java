package io.verbena.interop.ibsim;

import static org.assertj.core.api.Assertions.assertThat;

import io.verbena.interop.ibsim.FabricReadback.Link;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * The SA as infiniband-diags and osmtest see it, held against what the fabric itself says. ibsim
 * cuts a message off at one MAD, so each query here asks for one record.
 */
@Tag("outside")
class AdministratorTest {
  private static final String CLIENT = "H3";

  /** H4 to H6 are limited members of the default partition, and only H4 and H5 are in blue. */
  private static final String PARTITIONS =
      """
      Default=0x7fff,ipoib: ALL=full, %1$s=limited, %2$s=limited, %3$s=limited;
      blue=5,ipoib,mtu=3: %1$s=full, %2$s=limited;
      """
          .formatted(guid(4), guid(5), guid(6));

  private static Ibsim ibsim;
  private static FabricReadback fabric;

  @BeforeAll
  static void bringUp(@TempDir Path directory) throws IOException {
    Files.writeString(directory.resolve("partitions.conf"), PARTITIONS);
    Files.writeString(directory.resolve("opensm.conf"), "qos TRUE\n");
    ibsim = Ibsim.generate(directory, "ft2", "4");
    ibsim
        .verbena("H0", "sm", "-p", "7", "-P", "partitions.conf", "-F", "opensm.conf")
        .awaitLog("SUBNET UP");
    fabric = ibsim.readBack();
  }

  @AfterAll
  static void end() {
    ibsim.close();
  }

  private static String guid(int host) {
    return "0x%016x".formatted(0x0002c90100000001L + 16L * host);
  }

  private static int lid(int host) {
    return fabric.lids().get(guid(host).substring(2));
  }

  private static Link uplink(int host) {
    return fabric.links().stream()
        .filter(link -> link.from().lid() == lid(host))
        .findFirst()
        .orElseThrow();
  }

  @SuppressWarnings("AnnotateFormatMethod") // The annotation is not on our class path.
  private static String run(String host, String format, Object... arguments) {
    return ibsim.run(host, format.formatted(arguments).split(" "));
  }

  private static List<MatchResult> find(String regex, String text) {
    return Pattern.compile(regex).matcher(text).results().toList();
  }

  /** The lines that are a name, dots and a value. */
  private static Map<String, String> fields(String text) {
    return find("(?m)^\\s*(\\w[\\w ]*):?\\.{2,}(.*)$", text).stream()
        .collect(Collectors.toMap(row -> row.group(1), row -> row.group(2), (first, _) -> first));
  }

  @Test
  void aNodeRecordIsTheNodesOwnInfo() {
    Map<String, String> own = fields(run(CLIENT, "smpquery nodeinfo %d", lid(7)));
    assertThat(fields(run(CLIENT, "saquery NR %d", lid(7))))
        .containsEntry("node_guid", own.get("Guid"))
        .containsEntry("port_guid", guid(7))
        .containsEntry("num_ports", own.get("NumPorts"))
        .containsEntry("NodeDescription", "H7");
  }

  @Test
  void aPortInfoRecordIsThePortsOwnInfo() {
    Map<String, String> own = fields(run(CLIENT, "smpquery portinfo %d 1", lid(7)));
    assertThat(own).containsEntry("LinkState", "Active").containsEntry("SMLid", "" + lid(0));
    assertThat(fields(run(CLIENT, "saquery PIR %d/1/0x80", lid(7))))
        .hasSizeGreaterThan(40)
        .containsAllEntriesOf(own);
  }

  @Test
  void aSwitchsRecordsAreItsOwnTables() {
    int leaf = uplink(7).to().lid();
    Map<String, String> own = fields(run(CLIENT, "smpquery switchinfo %d", leaf));
    assertThat(Integer.decode(fields(run(CLIENT, "saquery SWIR %d", leaf)).get("LinearFDBTop")))
        .isEqualTo(Integer.decode(own.get("LinearFdbTop")));
    List<String> routes =
        find("(?m)^0x(\\p{XDigit}{4}) (\\d{3})", run(CLIENT, "ibroute -n %d", leaf)).stream()
            .map(row -> Integer.parseInt(row.group(1), 16) + "\t" + Integer.parseInt(row.group(2)))
            .toList();
    assertThat(routes).hasSize(14);
    assertThat(run(CLIENT, "saquery LFTR %d/0", leaf).lines().map(String::strip))
        .containsAll(routes);
  }

  @Test
  void theQosRecordsAreWhatThePortHolds() {
    int leaf = uplink(7).to().lid();
    String own = run(CLIENT, "smpquery sl2vl %d 3", leaf);
    List<String> vls =
        find("(\\d+)\\|", find("in  1, out  3: (.*)", own).getFirst().group(1)).stream()
            .map(cell -> cell.group(1))
            .toList();
    String recorded =
        find("VL:(.*)", run(CLIENT, "saquery SL2VL %d/1/3", leaf)).getFirst().group(1);
    assertThat(vls).hasSize(16).contains("7");
    assertThat(find("\\d+", recorded)).map(MatchResult::group).isEqualTo(vls);
  }

  @Test
  void aLinkRecordIsTheCable() {
    Link cable = uplink(7);
    assertThat(fields(run(CLIENT, "saquery LR %d/1", lid(7))))
        .containsEntry("ToLID", "" + cable.to().lid())
        .containsEntry("ToPort", "" + cable.to().port());
  }

  @Test
  void aPortsGuidsAndPKeysAreItsOwn() {
    assertThat(fields(run(CLIENT, "saquery GIR %d/0", lid(7)))).containsEntry("GUID 0", guid(7));
    assertThat(run("H0", "smpquery pkeys %d", lid(4))).contains("0x7fff 0x8005 0x0000");
    assertThat(run(CLIENT, "saquery --smkey 1 PKTR %d/1/0", lid(4)))
        .contains("0x7fff 0x8005 0x0000");
  }

  @Test
  void sminfoAndTheSaNameTheMaster() {
    assertThat(run(CLIENT, "sminfo"))
        .contains(
            "sm lid " + lid(0), "sm guid 0x2c90100000001", "priority 7 state 3 SMINFO_MASTER");
    assertThat(run(CLIENT, "sminfo -D 0,1,3,1,1")).contains("priority 7 state 3");
    assertThat(fields(run(CLIENT, "saquery SMIR")))
        .containsEntry("GUID", guid(0))
        .containsEntry("Priority", "7")
        .containsEntry("SMState", "3");
    assertThat(fields(run(CLIENT, "saquery -s"))).containsEntry("EndPortLid", "" + lid(0));
  }

  @Test
  void aPathIsOneThatIbtracertCanFollow() {
    assertThat(fields(run(CLIENT, "saquery PR --slid %d --dlid %d", lid(1), lid(7))))
        .containsEntry("sgid", "fe80::2:c901:0:11")
        .containsEntry("dgid", "fe80::2:c901:0:71")
        .containsEntry("pkey", "0xFFFF")
        .containsEntry("mtu", "0x84")
        .containsEntry("rate", "0x83");
    // By GUID, it asks the SA for both LIDs.
    assertThat(run(CLIENT, "ibtracert -G %s %s", guid(1), guid(7)).lines())
        .hasSize(6)
        .last()
        .asString()
        .startsWith("To ca")
        .contains("lid %1$d-%1$d \"H7\"".formatted(lid(7)));
  }

  @Test
  void partitionsDecideWhoHasAPathAndWhoSeesAGroup() {
    assertThat(fields(run("H4", "saquery PR --slid %d --dlid %d", lid(4), lid(5))))
        .containsEntry("pkey", "0x8005");
    assertThat(run("H4", "saquery PR --slid %d --dlid %d", lid(4), lid(6))).isEmpty();
    assertThat(run("H4", "saquery NR %d", lid(6))).isEmpty();
    String blue = "saquery MCMR --mgid ff12:401b:8005::ffff:ffff";
    assertThat(fields(run("H5", blue))).containsEntry("mtu", "0x83").containsEntry("qkey", "0xb1b");
    assertThat(run("H6", blue)).isEmpty();
  }

  /** Flow q reads the inventory that flow c writes. osmtest may exit with 0 though it failed. */
  @ParameterizedTest
  @ValueSource(strings = {"e", "q", "f -s4"})
  void osmtestPasses(String flow) {
    assertThat(run(CLIENT, "osmtest -f c -l osmtest.log")).contains("PASS");
    assertThat(run(CLIENT, "osmtest -f %s -l osmtest.log", flow))
        .containsPattern("TEST \".*\" PASS");
  }

  @Test
  void theStatusCommandDescribesTheRunningSubnet() {
    assertThat(ibsim.verbena("H0", "sm", "status").finish())
        .contains("MASTER since", "switches 6, adapters 8", "16 active at 4x SDR", "SUBNET UP");
    IbsimProgram none = ibsim.verbena(CLIENT, "sm", "status", "--json");
    assertThat(none.awaitExit()).isOne();
    assertThat(none.log()).contains("No subnet manager is running");
  }
}
