package io.verbena.interop.run;

import static io.verbena.interop.run.ProgramPair.assertHealthy;
import static org.assertj.core.api.Assertions.assertThat;

import io.verbena.interop.testbed.Checkout;
import io.verbena.interop.testbed.Host;
import io.verbena.interop.testbed.OnTwoHosts;
import io.verbena.interop.testbed.ProcessResult;
import io.verbena.interop.testbed.RunningProgram;
import io.verbena.interop.testbed.TwoHosts;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** The programs of rdma-core, perftest, qperf and fio, with Verbena at both ends. */
@OnTwoHosts
class StockProgramsTest {
  static Stream<ProgramPair> programPairs() {
    return Stream.of(
            StockProgramPairs.pingpongs(),
            StockProgramPairs.perftest(),
            StockProgramPairs.rdmacm(),
            List.of(StockProgramPairs.qperf()),
            StockProgramPairs.fio())
        .flatMap(List::stream);
  }

  static List<ProgramPair> beyondRxe() {
    return StockProgramPairs.beyondRxe();
  }

  @ParameterizedTest
  @MethodSource("beyondRxe")
  void whatRxeCannotRunPassesOnOneHostAndAcrossTwo(ProgramPair pair, TwoHosts hosts)
      throws IOException {
    removeXrcDomainFiles();
    pair.assertPasses(hosts.a(), hosts.a());
    pair.assertPasses(hosts.a(), hosts.b());
    removeXrcDomainFiles();
  }

  /** The programs leave these empty files behind, and cannot open those of another user's run. */
  private static void removeXrcDomainFiles() throws IOException {
    for (String name : List.of("xrc_domain", "xrc_domain_client", "xrc_domain_server")) {
      Files.deleteIfExists(Path.of("/tmp", name));
    }
  }

  @Test
  void devinfoShowsOneActiveDeviceWithTheGidsOfRxe(TwoHosts hosts) {
    for (Host host : List.of(hosts.a(), hosts.b())) {
      ProcessResult outcome = host.start("ibv_devinfo -v").awaitEnd();

      assertHealthy(outcome);
      assertThat(outcome.output())
          .containsOnlyOnce("hca_id:")
          .containsPattern("hca_id:\\s+rxe0")
          .containsPattern("state:\\s+PORT_ACTIVE")
          .containsPattern("active_mtu:\\s+1024")
          .containsPattern("link_layer:\\s+Ethernet")
          .containsPattern("atomic_cap:\\s+ATOMIC_HCA")
          .containsPattern("GID\\[ +0]:\\s+fe80:.*RoCE v2")
          .containsPattern("GID\\[ +1]:\\s+::ffff:" + host.address() + ", RoCE v2");
      assertThat(host.daemon()).isPositive();
    }
  }

  @ParameterizedTest
  @MethodSource("programPairs")
  void passesOnOneHost(ProgramPair pair, TwoHosts hosts) {
    pair.assertPasses(hosts.a(), hosts.a());
  }

  @ParameterizedTest
  @MethodSource("programPairs")
  void passesAcrossTwoHosts(ProgramPair pair, TwoHosts hosts) {
    pair.assertPasses(hosts.a(), hosts.b());
  }

  /** As perftest's server does between its two connections, only for longer. */
  @Test
  void aRequestWaitsForAListenerThatComesStraightBack(TwoHosts hosts) throws IOException {
    Files.copy(
        Checkout.MODULE.resolve("src/test/python/listen_again.py"),
        hosts.a().home().resolve("listen_again.py"));

    assertThat(hosts.a().run("/usr/bin/python3", "listen_again.py", hosts.a().address()).lines())
        .containsSubsequence(
            "with a new listener: RDMA_CM_EVENT_CONNECT_REQUEST",
            "with none: RDMA_CM_EVENT_REJECTED")
        .anyMatch(line -> line.endsWith("(REJ reason 8)."));
  }

  @Test
  void onlyThoseWhoRetryForEverGetAShorterRnrTimerThanOnLinux(TwoHosts hosts) throws IOException {
    Files.copy(
        Checkout.MODULE.resolve("src/test/python/rnr_timer.py"),
        hosts.a().home().resolve("rnr_timer.py"));

    assertThat(hosts.a().run("/usr/bin/python3", "rnr_timer.py", hosts.a().address()).lines())
        .containsSubsequence("5 retries: timers 0 0", "7 retries: timers 12 12");
  }

  @Test
  void mckeyReachesMembersOnItsOwnHostAndOnAnother(TwoHosts hosts) {
    List<RunningProgram> members = List.of(mckey(hosts.a(), ""), mckey(hosts.b(), ""));
    members.forEach(member -> member.awaitOutput("receiving data transfers"));

    assertHealthy(mckey(hosts.a(), " -s").awaitEnd());

    for (RunningProgram member : members) {
      ProcessResult outcome = member.awaitEnd();
      assertHealthy(outcome);
      assertThat(outcome.output()).contains("data transfers complete");
    }
  }

  private static RunningProgram mckey(Host host, String role) {
    return host.start("stdbuf -oL mckey -m 239.1.1.1 -b " + host.address() + role);
  }
}
