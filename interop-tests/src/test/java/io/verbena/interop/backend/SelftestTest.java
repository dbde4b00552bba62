package io.verbena.interop.backend;

import static org.assertj.core.api.Assertions.assertThat;

import io.verbena.interop.testbed.InSandbox;
import io.verbena.interop.testbed.Sandbox;
import io.verbena.interop.testbed.StandaloneRxeGuest;
import java.io.IOException;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The verbs API's contract on libibverbs, through {@code verbena nic selftest}. */
@InSandbox
class SelftestTest {
  private static final String FLUSH = "FLUSH";
  private static final String XRC = "XRC SEND to a shared queue";
  private static final String REREGISTER = "a region is registered again with other rights";
  private static final List<String> MLX5 =
      List.of(
          "mlx5: capabilities through DEVX",
          "mlx5: masked atomics of 8 bytes",
          "mlx5: masked atomics of 4 bytes",
          "mlx5: masked atomics of 2 bytes",
          "mlx5: masked atomics of 1 byte",
          "mlx5: masked atomics in a list, and on a connection");

  /** Demands that all checks passed, but for exactly these. */
  private static void assertAllRanBut(String report, List<String> some, String... more) {
    assertThat(report).containsPattern("\n\\d\\d passed, 0 failed");
    assertThat(
            report
                .lines()
                .filter(line -> line.startsWith("not run"))
                .map(line -> line.substring(9)))
        .containsExactlyInAnyOrderElementsOf(
            Stream.concat(some.stream(), Stream.of(more)).toList());
  }

  @Test
  @Tag("long")
  void itHoldsOnLinuxRxe() throws IOException {
    String report = StandaloneRxeGuest.verbena("nic selftest");

    assertAllRanBut(
        report,
        MLX5,
        FLUSH,
        XRC,
        REREGISTER,
        "an on-demand region is prefetched and written",
        "a parent domain shares its domain's protection");
    assertThat(report).contains("device   rxe0", "rxe0 is not an mlx5 device");
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 1})
  void itHoldsUnderVerbenaRunOnBothPathsWithTheStandardsStatuses(int direct, Sandbox host) {
    String report =
        host.run(
            "VERBENA_DIRECT_PATH="
                + direct
                + " VERBENA_EXPLAIN=0 verbena run verbena nic selftest");

    assertAllRanBut(report, MLX5, FLUSH, REREGISTER);
    assertThat(report).doesNotContain("The status is");
  }

  @Test
  void itHoldsOnTheSoftwareConnectxWithItsMaskedAtomics(Sandbox host) {
    String report =
        host.run("VERBENA_EXPLAIN=0 verbena run --model connectx verbena nic selftest mlx5_0");

    assertAllRanBut(report, List.of(), "ATOMIC WRITE", FLUSH);
    assertThat(report)
        .contains("atomic_operations 0xf, atomic_size_qp 0xc")
        .doesNotContain("The status is");
  }

  /** The fabric has no IPoIB interface, so perf stands in for the checks that need an address. */
  @Test
  void itHoldsOnAnInfiniBandPort(Sandbox host) {
    host.start("verbena fabric up fat-tree:4").awaitOutput("fabric ready");

    assertThat(host.run("verbena run --node H0 verbena nic selftest"))
        .contains(
            "link     infiniband",
            "passed   UD SEND, and a reply",
            "passed   WRITE, and READ back",
            " 0 failed");
    host.start("verbena run --node H1 verbena perf --listen --device rxe0")
        .awaitOutput("listening on");
    assertThat(
            host.run(
                "verbena run --node H0 verbena perf read H1 --device rxe0 --warmup 0 --seconds 0.1 --verify"))
        .contains("verified: true");
  }
}
