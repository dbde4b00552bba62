package io.verbena.interop.preload;

import static org.assertj.core.api.Assertions.assertThat;

import io.verbena.interop.testbed.Checkout;
import io.verbena.interop.testbed.InSandbox;
import io.verbena.interop.testbed.ProcessResult;
import io.verbena.interop.testbed.RunningProgram;
import io.verbena.interop.testbed.Sandbox;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;

/** {@code verbena fault} and {@code run --fault}, as C programs see them. */
@InSandbox
class InjectedFaultsTest {
  private static final int ALICE = 60001;
  private static final int BOB = 60002;

  private static List<Integer> arrivals(Sandbox host, String fault) {
    return Pattern.compile("\\d+")
        .matcher(
            host.run(
                "verbena run --fault '%s' faulted count_datagrams 2>/dev/null".formatted(fault)))
        .results()
        .map(number -> Integer.valueOf(number.group()))
        .toList();
  }

  private static int millisToCopy(Sandbox host, String fault) {
    return Integer.parseInt(
        host.run("verbena run --fault '%s' faulted copy".formatted(fault))
            .replaceAll("(?s).*\\n(\\d+) ms.*", "$1"));
  }

  private static String[] wordsWhenReady(Sandbox.Script program) {
    return program.awaitOutput("ready").split("\\s", -1);
  }

  @Test
  void theManualsExampleReconnectsTwiceAndLosesNoLine(Sandbox host) throws IOException {
    Path root = Checkout.MODULE.resolve("..");
    String manual = Files.readString(root.resolve("docs/faults.md"));
    host.prepare(
        "install -D -m 644 %s/%s %2$s".formatted(root, "examples/src/main/c/copy-lines.c"));

    String output = host.run(manual.replaceAll("(?s).*```bash\\n(.*?)```.*", "$1"));

    assertThat(output.lines())
        .containsSubsequence(
            manual.replaceAll("(?s).*twice:\\s+```\\n(.*?)```.*", "$1").lines().toList());
  }

  @Test
  void aSeedChoosesThePacketsAndReliableDataSurvivesThem(Sandbox host) {
    List<Integer> first = arrivals(host, "loss 25% seed 5");

    // Both queue pairs are selected, and a second loss of 25% would leave about 112.
    assertThat(first).hasSizeBetween(135, 165).isSorted().doesNotHaveDuplicates();
    assertThat(arrivals(host, "--loss=25%, --seed=5")).isEqualTo(first);
    assertThat(arrivals(host, "loss 25% seed 6")).isNotEqualTo(first);
    List<Integer> shuffled = arrivals(host, "reorder 20% duplicate 10%");
    assertThat(shuffled).hasSizeBetween(205, 240).isNotEqualTo(shuffled.stream().sorted().toList());
    assertThat(Set.copyOf(shuffled)).hasSize(200);

    // These are lower bounds, which a slow machine cannot break: six round trips, and 12.6 Mbit.
    assertThat(millisToCopy(host, "delay 20ms")).isGreaterThanOrEqualTo(240);
    assertThat(millisToCopy(host, "rate 40mbit")).isGreaterThanOrEqualTo(300);
    assertThat(millisToCopy(host, "loss 3% reorder 5% duplicate 5% delay 100us")).isPositive();
  }

  @Test
  void aMistakeInAFaultIsNamed(Sandbox host) {
    ProcessResult early =
        host.attempt("verbena run --fault '--delay=1ms' --fault error echo started");
    assertThat(early)
        .isEqualTo(
            new ProcessResult(
                2, "verbena: --fault: error needs a time, as in 'error after 2s'.\n"));
    assertThat(host.run("verbena run --fault '--delay=1ms' --fault '' echo started"))
        .isEqualTo("started\n");

    assertThat(host.attempt("VERBENA_FAULT='loss 3' verbena run faulted copy").output())
        .contains("Invalid loss: '3'. Use a percentage")
        .doesNotContain("passed");
    assertThat(
            host.attempt("VERBENA_FAULT=$(printf %1030s ';down') verbena run faulted copy")
                .output())
        .contains("VERBENA_FAULT is longer than 1024 bytes.")
        .doesNotContain("passed");

    host.start("verbena run faulted stand_by").awaitOutput("ready");
    assertThat(host.run("verbena fault down --program falted")).contains("selects no program yet");
  }

  @Test
  void aPortAQueuePairAndADeviceFailForOneProgramAlone(Sandbox host) {
    assertThat(host.attempt("verbena fault down").status()).isEqualTo(3);
    Sandbox.Script bystander =
        host.start("cp $(which faulted) other; verbena run ./other stand_by");
    bystander.awaitOutput("ready");

    Sandbox.Script port = host.start("verbena run faulted lose_port");
    port.awaitOutput("ready");
    host.run("verbena fault down --program faulted");
    port.awaitOutput("down\n");
    assertThat(host.run("verbena fault"))
        .containsPattern("down program faulted +active +([1-9]\\d*) +\\1 +\\d+\n");
    assertThat(host.run("verbena fault up --json")).isEqualTo("{\"faults\":[]}\n");
    port.finish();

    Sandbox.Script pair = host.start("verbena run faulted lose_queue_pair");
    host.run("verbena fault error --qp " + wordsWhenReady(pair)[0]);
    assertThat(pair.finish()).contains("is in ERROR: that fault was injected.");

    host.run("verbena run --fault 'fatal after 1s' faulted lose_device");
    host.run("verbena fault --loss 100% --peer 192.0.2.1");
    assertThat(bystander.finish()).endsWith("passed\n");
  }

  @Test
  void underTheServiceAUserFaultsOnlyTheirOwnPrograms(Sandbox host) {
    host.startAs(0, "verbena daemon --system").awaitOutput("serving rxe0");
    Sandbox.Script bobs = host.startAs(BOB, "verbena run faulted stand_by");

    String[] numbers = wordsWhenReady(bobs);

    for (String selection : List.of("--qp " + numbers[0], "--program " + numbers[1])) {
      ProcessResult refused = host.attemptAs(ALICE, "verbena fault error " + selection);
      assertThat(refused.output()).contains("No program of yours");
      assertThat(refused.status()).isEqualTo(1);
    }
    Sandbox.Script alices = host.startAs(ALICE, "verbena run faulted lose_port");
    alices.awaitOutput("ready");
    assertThat(host.attemptAs(ALICE, "verbena fault down").status()).isZero();
    alices.awaitOutput("down\n");

    assertThat(bobs.finish()).doesNotContain("fault is being injected");
    assertThat(host.attemptAs(BOB, "verbena fault clear --json").output())
        .isEqualTo("{\"faults\":[]}\n");
    assertThat(host.prepare("verbena fault; verbena fault clear")).containsPattern("down +active");
    alices.finish();
  }

  @Test
  void faultsAtOneHostTouchBothDirectionsAndTheConnectionManager(Sandbox host) {
    host.prepare(SystemServiceTest.SECOND_HOST);
    RunningProgram.patiently().until(() -> host.run("ip link show eth0").contains("state UP"));
    host.startAs(0, "ip netns exec far verbena run rping -s -P -V -S 30000");
    RunningProgram.patiently()
        .until(
            () ->
                host.attemptAs(0, "ip netns exec far verbena status").output().contains("LISTEN"));
    String client = "rping -c -a 10.47.0.2 -V -S 30000 -C ";

    long start = System.nanoTime();
    host.run("verbena run --fault 'loss 100% peer 10.47.0.2 for 1s' " + client + 1);
    assertThat(Duration.ofNanos(System.nanoTime() - start)).isGreaterThan(Duration.ofSeconds(1));

    host.run("verbena fault --loss 4% --reorder 4% --delay 200us --interface eth0");
    host.run("verbena run " + client + 20);
    // Each ping has 30 packets each way.
    assertThat(host.run("verbena fault --json"))
        .containsPattern("\"packets\":(1[2-9]|[2-9]\\d)\\d\\d,\"dropped\":[1-9]\\d+,");
  }

  @Test
  void aListenersFaultSparesThoseOnItsPortAtAnotherAddressOrInAnotherSpace(Sandbox host) {
    host.start("verbena run --fault 'loss 100%' rdma_xserver -c x -p 7174");
    host.start("verbena run --fault 'loss 100%' rping -s -a ::1 -p 7174");
    awaitListeners(host, 2);
    host.start("verbena run rping -s -a 127.0.0.1 -p 7174");
    awaitListeners(host, 3);

    assertThat(host.run("verbena run rping -c -a 127.0.0.1 -p 7174 -v -C 1")).contains("ping data");
  }

  private static void awaitListeners(Sandbox host, int count) {
    RunningProgram.patiently()
        .until(() -> host.attempt("verbena status").output().split("port 7174", -1).length > count);
  }
}
