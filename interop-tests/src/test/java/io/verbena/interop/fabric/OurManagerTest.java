package io.verbena.interop.fabric;

import static org.assertj.core.api.Assertions.assertThat;

import io.verbena.interop.testbed.OnTwoHosts;
import io.verbena.interop.testbed.ProcessResult;
import io.verbena.interop.testbed.RunningFabric;
import io.verbena.interop.testbed.RunningFabric.Node;
import io.verbena.interop.testbed.RunningProgram;
import io.verbena.interop.testbed.TwoHosts;
import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Our subnet manager and its SA, as OpenSM's own tools see them. The fabric has an M_Key. */
@OnTwoHosts
class OurManagerTest {
  private static RunningFabric fabric;
  private static Node node;

  @BeforeAll
  static void start(TwoHosts hosts) throws IOException {
    Files.writeString(
        hosts.a().home().resolve("keyed.conf"),
        "m_key 0x1234\nm_key_protection_level 2\nm_key_lease_period 0\n");
    fabric = RunningFabric.on(hosts.a(), "fat-tree:4", "-F", "keyed.conf");
    node = fabric.node("H0");
  }

  @AfterAll
  static void stop() {
    if (fabric != null) {
      fabric.close();
    }
  }

  @ParameterizedTest
  @CsvSource({
    "NR, NodeRecord dump, 14",
    "LR, LinkRecord dump, 32",
    "PR, PathRecord dump, 196",
    "SWIR, SwitchInfoRecord dump, 6",
    "LFTR, LFT Record dump, 6",
    "PIR, PortInfoRecord dump, 38"
  })
  void saqueryGetsWholeTables(String table, String heading, int records) {
    assertThat(node.run("/usr/sbin/saquery", table).lines())
        .filteredOn(line -> line.contains(heading))
        .hasSize(records);
  }

  @Test
  void osmtestsFlowsPass() {
    // The first writes the inventory that the second and the last check.
    for (String flow : List.of("c", "v", "s", "e", "m", "a")) {
      ProcessResult outcome = node.start("/usr/sbin/osmtest -f " + flow).awaitEnd();
      assertThat(outcome.output()).as("flow %s", flow).containsPattern("OSMTEST: TEST \".*\" PASS");
      assertThat(outcome.status()).isZero();
    }
  }

  @Test
  void aWrongManagementKeyIsRefusedCountedAndReported() {
    int lid = fabric.node("H7").lid();
    ProcessResult refused =
        node.start("/usr/sbin/smpquery -t 100 -y 0x9999 portinfo " + lid).awaitEnd();
    assertThat(refused.status()).as(refused.output()).isNotZero();
    assertThat(node.start("/usr/sbin/smpquery -y 0x1234 portinfo " + lid).awaitEnd().output())
        .containsPattern("MkeyViolations:\\.+[1-9]")
        .containsPattern("ProtectBits:\\.+2");
    RunningProgram.patiently()
        .untilAsserted(() -> assertThat(fabric.log()).containsPattern("\"H7\".*M_Key"));
  }
}
