package io.verbena.interop.run;

import static io.verbena.interop.run.ProgramPair.assertHealthy;
import static org.assertj.core.api.Assertions.assertThat;

import io.verbena.interop.testbed.Host;
import io.verbena.interop.testbed.ProcessResult;
import io.verbena.interop.testbed.RdmaMachine;
import io.verbena.interop.testbed.RunningProgram;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** A job of four MPICH ranks, which check every word of their collectives. */
public final class Mpi {
  /** The longest block of an all-to-all, which each rank sends to each other. */
  public static final int BLOCK_BYTES = 1 << 20;

  private static final int RANKS = 4;
  private static final String LAUNCH = "HYDRA_LAUNCH: ";

  private Mpi() {}

  /**
   * Builds the program on a host, and spreads the ranks over machines. An ordinary user cannot
   * enter another namespace, so this does what ssh would. UCX is denied shared memory, which
   * reaches across them, and the ranks are denied the launcher's environment, which names its node.
   */
  public static void runCollectives(Host builder, List<? extends RdmaMachine> machines) {
    builder.compile("collectives", "mpicc.mpich");
    String places =
        machines.stream()
            .map(machine -> machine.address() + ":" + RANKS / machines.size())
            .collect(Collectors.joining(","));
    RunningProgram launcher =
        machines
            .getFirst()
            .start(
                "mpiexec.mpich -launcher manual -localhost %s -hosts %s -n %d -genvnone -genv UCX_TLS rc,self %s %d"
                    .formatted(
                        machines.getFirst().address(),
                        places,
                        RANKS,
                        builder.home().resolve("collectives"),
                        BLOCK_BYTES / Long.BYTES));
    launcher.awaitOutput("HYDRA_LAUNCH_END");
    List<String> proxies =
        launcher
            .output()
            .lines()
            .filter(line -> line.startsWith(LAUNCH))
            .map(line -> line.substring(LAUNCH.length()).strip())
            .toList();
    assertThat(proxies).hasSameSizeAs(machines);
    List<RunningProgram> started =
        IntStream.range(0, machines.size())
            .mapToObj(at -> machines.get(at).start(proxies.get(at)))
            .toList();

    ProcessResult outcome = launcher.awaitEnd();
    assertHealthy(outcome);
    started.forEach(proxy -> assertHealthy(proxy.awaitEnd()));
    for (int rank = 0; rank < RANKS; rank++) {
      assertThat(outcome.output().lines())
          .containsOnlyOnce("rank %d of %d: all correct".formatted(rank, RANKS));
    }
  }
}
