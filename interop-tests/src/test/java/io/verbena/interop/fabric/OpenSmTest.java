package io.verbena.interop.fabric;

import static io.verbena.interop.run.StockProgramPairs.EXCHANGE_PORT;
import static io.verbena.interop.run.StockProgramPairs.symmetric;
import static org.assertj.core.api.Assertions.assertThat;

import io.verbena.interop.run.StockProgramPairs;
import io.verbena.interop.testbed.OnTwoHosts;
import io.verbena.interop.testbed.RunningFabric;
import io.verbena.interop.testbed.RunningFabric.Node;
import io.verbena.interop.testbed.RunningProgram;
import io.verbena.interop.testbed.TwoHosts;
import org.junit.jupiter.api.Test;

/** Stock OpenSM as the only subnet manager. */
@OnTwoHosts
class OpenSmTest {
  @Test
  void itBringsTheFabricUpForProgramsThatGoByLidAndByPathRecord(TwoHosts hosts) {
    try (RunningFabric fabric = RunningFabric.on(hosts.a(), "fat-tree:4", "--no-sm")) {
      Node manager = fabric.node("H3");
      Node near = fabric.node("H0");
      Node far = fabric.node("H7");
      far.awaitState("2: INIT");
      assertThat(far.start("ibv_rc_pingpong").awaitEnd().output())
          .contains("H7 is in INIT: no subnet manager", "Couldn't get local LID");

      RunningProgram opensm =
          manager.start(
              "env OSM_CACHE_DIR=. OSM_TMP_DIR=. stdbuf -oL /usr/sbin/opensm -d 2 -f stdout");
      opensm.awaitOutput("SUBNET UP");

      assertThat(far.read("state")).isEqualTo("4: ACTIVE");
      assertThat(far.read("sm_lid")).isEqualTo(manager.read("lid"));
      String byLid =
          "remote address: LID 0x%04x, .* GID ::\n(?s).*50 iters in".formatted(near.lid());
      symmetric("ibv_rc_pingpong -n 50 -c", EXCHANGE_PORT, byLid).assertPasses(near, far);
      StockProgramPairs.rping().assertPasses(near, far);
      // A table of 14 records, which OpenSM sends and saquery receives by RMPP.
      assertThat(far.run("/usr/sbin/saquery", "NR").lines())
          .filteredOn(line -> line.contains("NodeRecord dump"))
          .hasSize(14);
      assertThat(opensm.output()).doesNotContain("ERR ", "verbena: ");
    }
  }
}
