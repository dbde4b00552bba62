package io.verbena.interop.backend;

import static org.assertj.core.api.Assertions.assertThat;

import io.verbena.interop.testbed.InSandbox;
import io.verbena.interop.testbed.ProcessResult;
import io.verbena.interop.testbed.RunningProgram;
import io.verbena.interop.testbed.Sandbox;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;

/** The command's choice of device, with that of {@code verbena run} as the hardware. */
@InSandbox
class DeviceChoiceTest {
  private static long number(String json, String field) {
    Matcher found = Pattern.compile("\"" + field + "\":(\\d+)").matcher(json);
    assertThat(found.find()).as(json).isTrue();
    return Long.parseLong(found.group(1));
  }

  @Test
  void hardwareIsChosenForTheAddressesThatItOwns(Sandbox host) {
    host.prepare(
        """
        ip link add eth1 type veth peer name end1
        for end in eth1 end1; do ip link set $end addrgenmode none up; done
        ip address add 10.47.1.1/24 dev eth1
        """);
    RunningProgram.patiently().until(() -> host.prepare("ip link show eth1").contains("state UP"));

    assertThat(host.run("verbena run verbena devices"))
        .containsPattern("10.47.1.1 .* rxe0\n")
        .containsPattern("127.0.0.1 .* software\n")
        .containsPattern("rxe0 +ethernet +active")
        .contains("Default: rxe0. It owns 10.47.1.1.");
    ProcessResult absent = host.attempt("verbena run verbena perf write --device mlx5_0");
    assertThat(absent.status()).isOne();
    assertThat(absent.output()).contains("There is no RDMA device 'mlx5_0'. This host has rxe0.");
  }

  /**
   * The smallest object has 16 bytes. What is left is reading the counters, at each end of the run.
   */
  @Test
  void perfVerifiesItsDataOnLibibverbsAndAllocatesNothingForAMessage(Sandbox host) {
    String json =
        host.run(
            "VERBENA_JAVA_OPTS=-XX:TieredStopAtLevel=1 verbena run verbena perf send --device rxe0"
                + " --size 64 --verify --warmup 3 --seconds 3 --json");

    assertThat(json).contains("\"device\":\"rxe0\"", "\"io\":\"libibverbs\"", "\"verified\":true");
    assertThat(number(json, "allocated_bytes")).isLessThan((256 << 10) + number(json, "messages"));
  }

  @Test
  void aDeviceThatFailsEndsTheProgramsWait(Sandbox host) {
    Sandbox.Script listener = host.start("! verbena run verbena perf --listen");
    assertThat(listener.awaitOutput("listening on")).contains("(libibverbs)");

    host.run("verbena stop");

    assertThat(listener.finish()).contains("rxe0 has failed");
  }
}
