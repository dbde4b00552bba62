package io.verbena.interop.run;

import io.verbena.interop.testbed.OnTwoHosts;
import io.verbena.interop.testbed.RdmaMachine;
import io.verbena.interop.testbed.TwoHosts;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

/** Debian's programs on {@code mlx5_0}. {@link RxeProgramsTest} has them against Linux. */
@OnTwoHosts
class ConnectxProgramsTest {
  @ParameterizedTest
  @MethodSource("io.verbena.interop.run.ConnectxMachine#programPairs")
  void passesToItselfAndToRxe0(ProgramPair pair, TwoHosts hosts) {
    RdmaMachine card = new ConnectxMachine(hosts.a());

    pair.assertPasses(card, card);
    pair.assertPasses(hosts.b(), card);
  }

  @ParameterizedTest
  @CsvSource({
    "^sm, tag_bw -s 65536, rc",
    "^sm, tag_lat -E sleep, rc",
    "^sm, ucp_fadd, rc",
    "ud, tag_bw -s 65536, ud"
  })
  void ucxChoosesItsOwnWqes(String transports, String test, String service, TwoHosts hosts) {
    String line = "env UCX_LOG_LEVEL=info UCX_TLS=" + transports + " ucx_perftest";

    new ProgramPair(
            line,
            line + " SERVER -n 100 -w 2 -t " + test,
            13337,
            "(?s)\\(" + service + "_mlx5/mlx5_0:1.*Final: +100 ")
        .assertPasses(new ConnectxMachine(hosts.a()), new ConnectxMachine(hosts.b()));
  }
}
