package io.verbena.interop.fabric;

import static io.verbena.interop.run.ProgramPair.THROUGH_CM;
import static io.verbena.interop.run.ProgramPair.assertHealthy;
import static io.verbena.interop.run.StockProgramPairs.EXCHANGE_PORT;
import static io.verbena.interop.run.StockProgramPairs.symmetric;
import static io.verbena.interop.testbed.RunningProgram.patiently;
import static org.assertj.core.api.Assertions.assertThat;

import io.verbena.interop.run.Mpi;
import io.verbena.interop.run.ProgramPair;
import io.verbena.interop.run.StockProgramPairs;
import io.verbena.interop.testbed.OnTwoHosts;
import io.verbena.interop.testbed.ProcessResult;
import io.verbena.interop.testbed.RunningFabric;
import io.verbena.interop.testbed.RunningFabric.Node;
import io.verbena.interop.testbed.RunningProgram;
import io.verbena.interop.testbed.TwoHosts;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Stock programs across a fat tree, of which each of two namespaces runs half. */
@OnTwoHosts
class SplitFabricTest {
  private static RunningFabric fabric;
  private static Node near;
  private static Node far;

  @BeforeAll
  static void start(TwoHosts hosts) {
    fabric = RunningFabric.split(hosts, "L0,L1,S0", "L2,L3,S1", "fat-tree:4");
    near = fabric.node("H0");
    far = fabric.node("H7");
    far.awaitState("4: ACTIVE");
  }

  @AfterAll
  static void stop() {
    if (fabric != null) {
      fabric.close();
    }
  }

  @Test
  void theEndsAreOnTwoHostsAndThreeSwitchesApart() {
    assertThat(near.host()).isNotSameAs(far.host());
    assertThat(near.run("/usr/sbin/ibtracert", "" + near.lid(), "" + far.lid()).lines())
        .filteredOn(line -> line.contains("-> switch port"))
        .hasSize(3);
  }

  static Stream<ProgramPair> programPairs() {
    Stream<ProgramPair> pingpongs =
        Stream.of(
                "ibv_rc_pingpong -g 0",
                "ibv_uc_pingpong -l 3",
                "ibv_ud_pingpong",
                "ibv_ud_pingpong -g 0")
            .map(program -> symmetric(program + " -n 50 -c", EXCHANGE_PORT, "\n50 iters in"));
    Stream<ProgramPair> perftest =
        Stream.of(
                "ib_write_bw",
                "ib_read_bw",
                "ib_atomic_bw",
                "ib_send_lat",
                "ib_send_bw -c UD",
                "ib_write_bw -R")
            .map(
                line ->
                    symmetric(
                        line + " -F -n 20",
                        line.endsWith("-R") ? THROUGH_CM : EXCHANGE_PORT,
                        StockProgramPairs.RESULT_ROW));
    return Stream.of(pingpongs, perftest, StockProgramPairs.rdmacm().stream())
        .flatMap(Function.identity());
  }

  @ParameterizedTest
  @MethodSource("programPairs")
  void passesAcrossThreeSwitches(ProgramPair pair) {
    pair.assertPasses(near, far);
  }

  @Test
  void aGroupReachesItsMembersAndForgetsOneThatIsKilled() {
    List<RunningProgram> members = List.of(mckey(fabric.node("H2"), ""), mckey(far, ""));
    RunningProgram doomed = mckey(fabric.node("H4"), "");
    Stream.concat(members.stream(), Stream.of(doomed))
        .forEach(member -> member.awaitOutput("receiving data transfers"));
    assertThat(doomed.output()).contains("joined dgid: ff12:4001:ffff::f01:101 mlid 0xc0");
    assertThat(membersOfGroup()).isEqualTo(3);

    doomed.kill();
    patiently().until(SplitFabricTest::membersOfGroup, count -> count == 2);
    assertHealthy(mckey(near, " -s").awaitEnd());

    for (RunningProgram member : members) {
      ProcessResult outcome = member.awaitEnd();
      assertHealthy(outcome);
      assertThat(outcome.output()).contains("data transfers complete");
    }
  }

  private static RunningProgram mckey(Node node, String role) {
    return node.start("stdbuf -oL mckey -m 239.1.1.1 -b " + node.address() + role);
  }

  /** With the SM_Key, since the SA hides members from others. */
  private static long membersOfGroup() {
    return near.run(
            "/usr/sbin/saquery", "--smkey", "1", "MCMR", "--mgid", "ff12:4001:ffff::f01:101")
        .lines()
        .filter(line -> line.contains("PortGid"))
        .count();
  }

  /** UCX could fall back on TCP, so the ports must have counted the bytes. */
  @Test
  void fourMpiRanksOnFourLeavesReduceAndExchange() {
    List<Node> nodes = Stream.of("H0", "H2", "H5", "H7").map(fabric::node).toList();
    List<Long> before = nodes.stream().map(node -> node.counter("port_rcv_data")).toList();

    Mpi.runCollectives(near.host(), nodes);

    for (int at = 0; at < nodes.size(); at++) {
      assertThat(4 * (nodes.get(at).counter("port_rcv_data") - before.get(at)))
          .isGreaterThan(3L * Mpi.BLOCK_BYTES);
    }
  }
}
