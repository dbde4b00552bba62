package io.verbena.interop;

import static io.verbena.interop.ibsim.Ibsim.FIRST_HOST;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.verbena.interop.ibsim.Ibsim;
import io.verbena.interop.ibsim.IbsimProgram;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** {@code verbena sm} as an operator runs it. */
@Tag("outside")
class SmDaemonTest {
  private static final String UP = "SUBNET UP";
  private static final String H1 = "0002c90100000011";

  @TempDir Path directory;
  private Ibsim ibsim;

  @BeforeEach
  void simulate() {
    ibsim = Ibsim.generate(directory, "ft2", "4");
  }

  @AfterEach
  void end() {
    ibsim.close();
  }

  private String write(String name, String text) throws IOException {
    return Files.writeString(directory.resolve(name), text).toString();
  }

  private String query(String attribute) {
    return ibsim.run("H1", "smpquery", "-D", attribute, "0");
  }

  @Test
  void aHangupReloadsTheFilesAndABadOneChangesNothing() throws IOException {
    String partitions = write("partitions.conf", "Default=0x7fff: ALL=full;\n");
    String settings = write("opensm.conf", "sm_priority 3\nwarp_drive FALSE\n");
    IbsimProgram sm =
        ibsim.verbena(FIRST_HOST, "sm", "-F", settings, "-P", partitions).awaitLog(UP);
    assertThat(sm.log()).containsPattern("warning: .*not known.*warp_drive");

    write(
        "partitions.conf",
        "\ufeff# new\r\nDefault=0x7FFF: ALL=full;\r\nb=0X1A:\t0x" + H1 + ";\r\n");
    write("opensm.conf", "sm_priority 9\n");
    sm.signal("HUP");
    sm.awaitLog(UP, 2);
    assertThat(query("pkeys")).contains("0xffff 0x001a 0x0000");
    assertThat(ibsim.run("H1", "sminfo")).contains("priority 9");

    write("partitions.conf", "Default=0x7fff: ALL=full;\n\nb=0x1b: nobody;\n");
    write("opensm.conf", "sm_priority 1\n");
    sm.signal("HUP");
    sm.awaitLog("the running settings stay: " + partitions + ":3:");
    assertThat(query("pkeys")).contains("0xffff 0x001a 0x0000");
    assertThat(ibsim.run("H1", "sminfo")).contains("priority 9");

    write("partitions.conf", "");
    sm.signal("HUP");
    sm.awaitLog("the running settings stay: partitions.conf is now absent or defines nothing");
    assertThat(query("pkeys")).contains("0xffff 0x001a 0x0000");

    assertThat(sm.stop()).isZero();
    assertThat(ibsim.run(FIRST_HOST, "smpquery", "-D", "portinfo", "0")).doesNotContain("IsSM");
  }

  @Test
  void itsMetricsPassPromtoolAndItsRecordingHasDecisionsAndMads() {
    String recording = directory.resolve("recording").toString();
    IbsimProgram sm =
        ibsim.verbena(FIRST_HOST, "sm", "--metrics", "0", "--record", recording).awaitLog(UP);
    String url = sm.log().replaceAll("(?s).*(http://\\S+).*", "$1");
    String scrape = "curl -sf --noproxy '*' " + url;

    assertThat(shell(scrape + " | promtool check metrics")).isEmpty();
    assertThat(shell(scrape))
        .contains("verbena_sm_state{state=\"master\"} 1.0")
        .containsPattern("verbena_sm_sweep_seconds_count [1-9]")
        .containsPattern("verbena_sm_nodes\\{type=\"switch\"} [1-9]");
    assertThat(sm.stop()).isZero();
    assertThat(shell("'" + Ibsim.ROOT + "/verbena' trace '" + recording + "'"))
        .contains(UP, "NodeInfo", "The recording ends.");
  }

  private String shell(String script) {
    return ibsim.run("H1", "env", "-u", "LD_PRELOAD", "bash", "-o", "pipefail", "-c", script);
  }

  @Test
  void theFileThatOpensmWritesIsReadInSilence() throws IOException {
    ibsim.spawn(FIRST_HOST, "opensm", "-F", "/dev/null", "-c", "full.conf").finish();
    assertThat(ibsim.verbena(FIRST_HOST, "sm", "-o", "-F", "full.conf").finish())
        .contains(UP)
        .doesNotContain("warning");
    ibsim.assertSound();
  }

  @Test
  void qosTablesReadBack() throws IOException {
    String settings = write("opensm.conf", "qos TRUE\nqos_sl2vl 3,2,1,0\nqos_vlarb_low 2:9,1:5\n");
    assertThat(ibsim.verbena(FIRST_HOST, "sm", "-o", "-F", settings).finish())
        .doesNotContain("warning");
    assertThat(query("sl2vl")).contains("| 3| 2| 1| 0| 0|");
    assertThat(ibsim.run("H1", "smpquery", "-D", "sl2vl", "0,1", "3").lines())
        .filteredOn(line -> line.contains("| 3| 2| 1| 0| 0|"))
        .hasSize(5);
    assertThat(query("vlarb")).containsSubsequence("|0x2 |0x1 |", "|0x9 |0x5 |");
  }

  @Test
  void aDaemonGoesToTheBackgroundAndFollowsItsLogWhenThatIsRotated() throws IOException {
    Path log = directory.resolve("sm.log");
    String said = ibsim.verbena(FIRST_HOST, "sm", "-B", "-f", log.toString()).finish();
    long pid = Long.parseLong(said.replaceAll("(?s).*Running as process (\\d+).*", "$1"));
    ProcessHandle daemon = ProcessHandle.of(pid).orElseThrow();
    try {
      awaitUp(log);
      Files.move(log, directory.resolve("sm.log.1"));
      ibsim.console("Unlink \"L1\"[3]");
      awaitUp(log);
      ibsim.assertSound();
    } finally {
      daemon.destroyForcibly();
    }
  }

  private static void awaitUp(Path log) {
    await()
        .atMost(Duration.ofMinutes(1))
        .untilAsserted(() -> assertThat(log).content().contains(UP));
  }

  @Test
  void aDaemonThatCannotStartSaysWhyInTheForeground() {
    IbsimProgram sm = ibsim.verbena(FIRST_HOST, "sm", "-B", "-f", "sm.log", "-g", "0xbad");
    assertThat(sm.awaitExit()).isOne();
    assertThat(sm.log()).contains("no InfiniBand port with GUID 0x0000000000000bad", "ibsim0");
  }

  @Test
  void lidsComeFromGuid2lidAndOutliveAKill() throws IOException {
    Files.writeString(ibsim.cache(FIRST_HOST).resolve("guid2lid"), "0x" + H1 + " 0x0123 0x0123\n");
    ibsim.verbena(FIRST_HOST, "sm", "-g", "2c90100000001").awaitLog(UP).kill();
    Map<String, Integer> lids = ibsim.readBack().lids();
    assertThat(lids).containsEntry(H1, 0x123);

    ibsim.close();
    ibsim = Ibsim.generate(directory, "ft2", "4");
    ibsim.console("Unlink \"H2\"");
    ibsim.verbena(FIRST_HOST, "sm", "-o").finish();
    ibsim.console("ReLink \"H2\"");
    ibsim.verbena(FIRST_HOST, "sm", "-o").finish();
    assertThat(ibsim.readBack().lids()).isEqualTo(lids);
  }

  @Test
  void aSilentNodeAndADuplicateGuidAreNamedWhileTheRestComesUp() {
    ibsim.console("Error \"H5\" 100");
    ibsim.console("Guid \"H6\" 0x0002c90100000010");
    assertThat(ibsim.verbena(FIRST_HOST, "sm", "-o").finish())
        .containsPattern("behind \"L2\" \\S+ port 2 does not answer")
        .containsPattern("Duplicate GUID 0x0002c90100000010: \"H6\" .* \"H1\"")
        .contains(UP + ": 6 adapter ports", "2 problems");
    ibsim.console("Unlink \"H5\"");
    ibsim.console("Unlink \"H6\"");
    ibsim.assertSound();
  }
}
