package io.verbena.interop.run;

import static org.assertj.core.api.Assertions.assertThat;

import io.verbena.interop.testbed.Host;
import io.verbena.interop.testbed.OnTwoHosts;
import io.verbena.interop.testbed.TwoHosts;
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

  @ParameterizedTest
  @ValueSource(strings = {"rc", "ud"})
  void ucxSendsTaggedMessages(String transport, TwoHosts hosts) {
    String line = "env UCX_TLS=" + transport + " ucx_perftest";
    var pair =
        new ProgramPair(
            line, line + " SERVER -t tag_bw -s 65536 -n 100 -w 10", UCX_PORT, "Final: +100 ");

    assertCarries(hosts.b(), hosts.a(), 100 * 65536, () -> pair.assertPasses(hosts.a(), hosts.b()));
  }

  @Test
  void ucxLeavesNoShareOfALargeMessageToTcp(TwoHosts hosts) {
    String line = "ucx_perftest";
    var pair =
        new ProgramPair(
            line, line + " SERVER -t tag_bw -s 1048576 -n 10 -w 0", UCX_PORT, "Final: +10 ");

    assertCarries(hosts.b(), hosts.a(), 10 << 20, () -> pair.assertPasses(hosts.a(), hosts.b()));
  }

  @Test
  void ucxSleepsOnEvents(TwoHosts hosts) {
    String line = "env UCX_TLS=rc ucx_perftest";
    new ProgramPair(
            line, line + " SERVER -t tag_lat -n 200 -w 10 -E sleep", UCX_PORT, "Final: +200 ")
        .assertPasses(hosts.a(), hosts.b());
  }

  @ParameterizedTest
  @ValueSource(strings = {"msg", "rdm", "dgram"})
  void libfabricChecksItsPings(String endpoint, TwoHosts hosts) {
    String line = "fi_pingpong -p verbs -I 100 -S 512 -c -e " + endpoint;
    ProgramPair pair = StockProgramPairs.symmetric(line, FABRIC_PORT, "(?m)^512 +100 +=100 ");

    assertCarriesBothWays(hosts, 100 * 512, () -> pair.assertPasses(hosts.a(), hosts.b()));
  }

  @Test
  void fourMpiRanksReduceAndExchange(TwoHosts hosts) {
    // In the largest all-to-all alone, each of a host's two ranks has a block for two far ones.
    assertCarriesBothWays(
        hosts,
        2L * 2 * Mpi.BLOCK_BYTES,
        () -> Mpi.runCollectives(hosts.a(), List.of(hosts.a(), hosts.b())));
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
