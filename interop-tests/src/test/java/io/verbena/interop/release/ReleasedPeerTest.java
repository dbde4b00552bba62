package io.verbena.interop.release;

import static io.verbena.interop.run.StockProgramPairs.EXCHANGE_PORT;
import static io.verbena.interop.run.StockProgramPairs.symmetric;
import static org.assertj.core.api.Assertions.assertThat;

import io.verbena.interop.run.ProgramPair;
import io.verbena.interop.run.StockProgramPairs;
import io.verbena.interop.testbed.Host;
import io.verbena.interop.testbed.ProcessResult;
import io.verbena.interop.testbed.RdmaMachine;
import io.verbena.interop.testbed.Release;
import io.verbena.interop.testbed.RunningFabric;
import io.verbena.interop.testbed.RunningFabric.Node;
import io.verbena.interop.testbed.TwoHosts;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Today's build on one host talks to a release on another, each as client and as server. */
@Tag("root")
@Tag("outside")
class ReleasedPeerTest {
  @ParameterizedTest
  @MethodSource(Release.ALL)
  void perfMovesVerifiedDataWithSelectiveRepeat(Release release) {
    try (TwoHosts hosts = TwoHosts.todayAnd(release)) {
      assertPerfPasses(hosts.a(), hosts.b());
      assertPerfPasses(hosts.b(), hosts.a());
    }
  }

  private static void assertPerfPasses(Host server, Host client) {
    Host.Program listener = server.startCommand("perf", "--listen");
    listener.awaitOutput("listening on");
    for (String operation : List.of("write", "read", "send", "atomic")) {
      String line =
          "perf %s %s --warmup 0 --seconds 0.1 --verify --json"
              .formatted(operation, server.address());
      ProcessResult outcome = client.command(line.split(" "));

      assertThat(outcome.status()).as(outcome.output() + listener.output()).isZero();
      assertThat(outcome.output())
          .containsPattern("\"messages\":[1-9]")
          .contains("\"verified\":true", "\"selective_repeat\":true")
          .contains("\"congestion_control\":\"dcqcn\"");
    }
    listener.kill();
  }

  @ParameterizedTest
  @MethodSource(Release.ALL)
  void stockProgramsPassUnderRun(Release release) {
    try (TwoHosts hosts = TwoHosts.todayAnd(release)) {
      assertPassBothWays(hosts.a(), hosts.b(), "-g 1");
    }
  }

  /** The halves swap, so that each build's subnet manager brings up the other's nodes. */
  @ParameterizedTest
  @MethodSource(Release.ALL)
  void aFabricSplitOverBothBuildsCarriesStockPrograms(Release release) {
    try (TwoHosts hosts = TwoHosts.todayAnd(release)) {
      try (RunningFabric _ = RunningFabric.split(hosts, "L0,L1,S0", "L2,L3,S1", "fat-tree:4")) {
        assertPassBothWays(activeNode(hosts.a(), "H0"), activeNode(hosts.b(), "H7"), "-g 0");
      }
      try (RunningFabric _ = RunningFabric.split(hosts, "L2,L3,S1", "L0,L1,S0", "fat-tree:4")) {
        assertPassBothWays(activeNode(hosts.a(), "H7"), activeNode(hosts.b(), "H0"), "-g 0");
      }
    }
  }

  private static Node activeNode(Host host, String name) {
    Node node = new Node(host, name);
    node.awaitState("4: ACTIVE");
    return node;
  }

  private static void assertPassBothWays(RdmaMachine today, RdmaMachine released, String gid) {
    ProgramPair pingpong =
        symmetric("ibv_rc_pingpong -n 50 -c " + gid, EXCHANGE_PORT, "\n50 iters in");
    for (ProgramPair programs : List.of(pingpong, StockProgramPairs.rping())) {
      programs.assertPasses(today, released);
      programs.assertPasses(released, today);
    }
  }
}
