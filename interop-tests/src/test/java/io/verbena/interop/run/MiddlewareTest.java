package io.verbena.interop.run;

import static io.verbena.interop.run.Dialogue.assertHealthy;
import static org.assertj.core.api.Assertions.assertThat;

import io.verbena.interop.testbed.Checkout;
import io.verbena.interop.testbed.Host;
import io.verbena.interop.testbed.Job;
import io.verbena.interop.testbed.OnTwoHosts;
import io.verbena.interop.testbed.Outcome;
import io.verbena.interop.testbed.TwoHosts;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * UCX, libfabric and MPI, with none of the settings that they need to work around rxe. Each could
 * fall back on TCP, so the devices must have counted the bytes.
 */
@OnTwoHosts
class MiddlewareTest {
  private static final int UCX_PORT = 13337;
  private static final int FABRIC_PORT = 47592;
  private static final String LAUNCH = "HYDRA_LAUNCH: ";

  @ParameterizedTest
  @ValueSource(strings = {"rc", "ud"})
  void ucxSendsTaggedMessages(String transport, TwoHosts hosts) {
    String line = "env UCX_TLS=" + transport + " ucx_perftest";
    var dialogue =
        new Dialogue(
            line, line + " SERVER -t tag_bw -s 65536 -n 100 -w 10", UCX_PORT, "Final: +100 ");

    assertCarries(hosts.b(), hosts.a(), 100 * 65536, () -> dialogue.hold(hosts.a(), hosts.b()));
  }

  @ParameterizedTest
  @ValueSource(strings = {"msg", "rdm", "dgram"})
  void libfabricChecksItsPings(String endpoint, TwoHosts hosts) {
    String line = "fi_pingpong -p verbs -I 100 -S 512 -c -e " + endpoint;
    Dialogue dialogue = Dialogues.symmetric(line, FABRIC_PORT, "(?m)^512 +100 +=100 ");

    assertCarriesBothWays(hosts, 100 * 512, () -> dialogue.hold(hosts.a(), hosts.b()));
  }

  @Test
  void fourMpiRanksReduceAndExchange(TwoHosts hosts) throws IOException {
    Path source = hosts.a().home().resolve("collectives.c");
    Files.copy(Checkout.MODULE.resolve("src/test/c/collectives.c"), source);
    hosts.a().run("mpicc.mpich", "-O2", "-o", "collectives", source.toString());
    int words = 1 << 17;

    // In the largest all-to-all alone, each of a host's two ranks has a block for two far ones.
    assertCarriesBothWays(
        hosts,
        2L * 2 * words * Long.BYTES,
        () ->
            assertThat(mpiexec(hosts, "./collectives " + words).lines())
                .containsOnlyOnce(
                    "rank 0 of 4: all correct",
                    "rank 1 of 4: all correct",
                    "rank 2 of 4: all correct",
                    "rank 3 of 4: all correct"));
  }

  /**
   * An ordinary user cannot enter another namespace, so the test does what ssh would. UCX is denied
   * shared memory, which reaches across these two hosts.
   */
  private static String mpiexec(TwoHosts hosts, String program) {
    Job launcher =
        hosts
            .a()
            .start(
                "mpiexec.mpich -launcher manual -localhost %s -hosts %s:2,%s:2 -n 4 -genv UCX_TLS rc,self %s"
                    .formatted(
                        hosts.a().address(), hosts.a().address(), hosts.b().address(), program));
    launcher.awaitOutput("HYDRA_LAUNCH_END");
    List<String> proxies =
        launcher
            .output()
            .lines()
            .filter(line -> line.startsWith(LAUNCH))
            .map(line -> line.substring(LAUNCH.length()).strip())
            .toList();
    assertThat(proxies).hasSize(2);
    List<Job> started = List.of(hosts.a().start(proxies.get(0)), hosts.b().start(proxies.get(1)));

    Outcome outcome = launcher.awaitEnd();
    assertHealthy(outcome);
    started.forEach(proxy -> assertHealthy(proxy.awaitEnd()));
    return outcome.output();
  }

  private static void assertCarriesBothWays(TwoHosts hosts, long bytes, Runnable work) {
    assertCarries(
        hosts.a(), hosts.b(), bytes, () -> assertCarries(hosts.b(), hosts.a(), bytes, work));
  }

  private static void assertCarries(Host from, Host to, long bytes, Runnable work) {
    long sent = from.counter("bytes_sent");
    long received = to.counter("bytes_received");
    work.run();
    assertThat(from.counter("bytes_sent") - sent).isGreaterThanOrEqualTo(bytes);
    assertThat(to.counter("bytes_received") - received).isGreaterThanOrEqualTo(bytes);
  }
}
