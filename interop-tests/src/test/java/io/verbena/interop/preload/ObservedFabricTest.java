package io.verbena.interop.preload;

import static org.assertj.core.api.Assertions.assertThat;

import io.verbena.interop.testbed.InSandbox;
import io.verbena.interop.testbed.RunningProgram;
import io.verbena.interop.testbed.Sandbox;
import org.junit.jupiter.api.Test;

@InSandbox
class ObservedFabricTest {
  @Test
  void aFabricShowsItsLinksQueuePairsAndManager(Sandbox host) {
    Sandbox.Script fabric =
        host.start(
            "verbena fabric up fat-tree:4 --metrics 9464 --record rec --record-payloads & read -r;"
                + " kill $!; wait");
    fabric.awaitOutput("fabric ready");
    host.start("verbena run --node H0 ibv_rc_pingpong -n 5");
    RunningProgram.patiently().until(() -> host.run("ss -Htln").contains(":18515"));

    assertThat(host.run("verbena top 9464 --interval 0.1"))
        .containsPattern("H0\\[\\d+] +0x\\w{6} +RC +INIT");
    host.run("verbena run --node H7 ibv_rc_pingpong -n 5 127.0.0.1");
    assertThat(host.run("curl -sf 127.0.0.1:9464/metrics >m && promtool check metrics <m; cat m"))
        .startsWith("# HELP")
        .contains("verbena_sm_nodes{type=\"adapter\"} 8.0")
        .contains("verbena_fabric_errors_total{kind=\"rcv_errors\"} 0.0")
        .containsPattern("verbena_fabric_packets_total\\{direction=\"sent\"} [1-9]")
        .containsPattern("verbena_bytes_total\\{device=\"fabric\",direction=\"sent\"} [1-9]");
    fabric.finish();

    assertThat(host.run("verbena trace rec"))
        .contains("SUBNET UP", "The recording ends.")
        .containsPattern("H7 QP 0x\\w{6} INIT -> RTR: to QP 0x\\w{6} at LID");
    String packets = host.run("verbena trace rec --json");
    assertThat(packets).contains("\"icrc_ok\":true").doesNotContain("crc_ok\":false");
  }
}
