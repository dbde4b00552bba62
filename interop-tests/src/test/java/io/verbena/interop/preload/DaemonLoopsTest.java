package io.verbena.interop.preload;

import static org.assertj.core.api.Assertions.assertThat;

import io.verbena.interop.testbed.InSandbox;
import io.verbena.interop.testbed.RunningProgram;
import io.verbena.interop.testbed.Sandbox;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Programs that the daemon has put on different event loops. */
@InSandbox
class DaemonLoopsTest {
  private static final String COUNT_LOOPS =
      "cat /proc/$(verbena status --json | grep -om1 '\"pid\": *[0-9]*' | head -1 | grep -o '[0-9]*')/task/*/comm | grep -c '^verbena-127'";

  /** Leaves the first loop room for one more program, so that a pair's second end gets the next. */
  private static List<Sandbox.Script> fillFirstLoop(Sandbox host) {
    List<Sandbox.Script> holders = new ArrayList<>();
    for (int count = 0; count < 3; count++) {
      holders.add(
          host.start("VERBENA_JAVA_OPTS=-XX:ActiveProcessorCount=4 verbena run actor hold"));
      holders.getLast().awaitOutput("ready");
    }
    return holders;
  }

  @Test
  void aFifthProgramGetsAnotherLoopAndReachesTheFirst(Sandbox host) {
    List<Sandbox.Script> holders = fillFirstLoop(host);
    assertThat(host.run(COUNT_LOOPS)).isEqualTo("1\n");

    for (String program : List.of("ibv_rc_pingpong", "ibv_uc_pingpong", "ibv_ud_pingpong")) {
      String line =
          "verbena run "
              + program
              + " -g 1 -c -n 200 -s "
              + (program.contains("ud") ? 900 : 70_000);
      Sandbox.Script server = host.start(line + " -e");
      RunningProgram.patiently().until(() -> host.run("ss -Hltn").contains(":18515"));
      assertThat(host.run(line + " 127.0.0.1"))
          .contains("200 iters")
          .doesNotContain("invalid data");
      assertThat(server.finish()).contains("200 iters").doesNotContain("invalid data");
    }

    assertThat(host.run(COUNT_LOOPS)).isEqualTo("2\n");
    holders.forEach(Sandbox.Script::finish);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "processes forked_child_registers_its_own_memory",
        "xrc processes_share_a_domain_and_its_receiver_by_a_file"
      })
  void processesOnTwoLoopsShareObjects(String program, Sandbox host) {
    List<Sandbox.Script> holders = fillFirstLoop(host);

    assertThat(host.run("verbena run " + program)).endsWith("passed\n");

    assertThat(host.run(COUNT_LOOPS)).isEqualTo("2\n");
    holders.forEach(Sandbox.Script::finish);
  }
}
