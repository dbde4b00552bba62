package io.verbena.interop.run;

import static org.assertj.core.api.Assertions.assertThat;

import io.verbena.interop.testbed.Checkout;
import io.verbena.interop.testbed.Host;
import io.verbena.interop.testbed.OnTwoHosts;
import io.verbena.interop.testbed.ProcessResult;
import io.verbena.interop.testbed.TwoHosts;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

/** rdma-core's own suite. It skips whatever a device refuses, so passes are demanded by name. */
@OnTwoHosts
class PyverbsTest {
  private static final Path SUITE = Path.of("/usr/share/doc/rdma-core/tests");
  private static final Path REQUIRED =
      Checkout.MODULE.resolve("src/test/python/pyverbs-required.txt");
  private static final Path PASSED_BY_RXE =
      Checkout.ROOT.resolve("../shared/data/rxe/pyverbs-pass.txt");

  @Test
  void passesAllThatRxePasses(TwoHosts hosts) throws IOException {
    List<String> required = Files.readAllLines(REQUIRED);
    assertThat(required).filteredOn(name -> name.startsWith("tests.test_rdmacm.")).hasSize(10);
    if (Files.exists(PASSED_BY_RXE)) {
      assertThat(required).containsAll(Files.readAllLines(PASSED_BY_RXE));
    }
    ProcessResult outcome = runSuite(hosts.a(), "rxe");

    assertThat(outcome.status()).as(outcome.output()).isZero();
    assertThat(passed(hosts.a())).as(outcome.output()).containsAll(required);
  }

  /** Some of the tests for mlx5 take DEVX objects for granted, and so end in errors. */
  @Test
  void passesTheSameOnTheSoftwareConnectxButForAtomicWrite(TwoHosts hosts) throws IOException {
    List<String> required = new ArrayList<>(Files.readAllLines(REQUIRED));
    required.removeIf(name -> name.endsWith("atomic_write"));

    ProcessResult outcome = runSuite(hosts.b(), "connectx");

    assertThat(outcome.output())
        .doesNotContainPattern("(?m)^(ERROR|FAIL): .*\\(tests\\.test_(?!mlx5_)");
    assertThat(passed(hosts.b()))
        .as(outcome.output())
        .containsAll(required)
        .filteredOn(name -> name.startsWith("tests.test_mlx5_"))
        .hasSizeGreaterThanOrEqualTo(12);
  }

  private static ProcessResult runSuite(Host host, String model) throws IOException {
    assertThat(SUITE).as("rdma-core's tests, which dpkg may be set to leave out").isDirectory();
    host.run("cp", "-r", SUITE.toString(), "tests");
    host.run("gunzip", "-r", "tests");
    Files.copy(
        Checkout.MODULE.resolve("src/test/python/pyverbs_suite.py"),
        host.home().resolve("pyverbs_suite.py"));
    return host.start("--model " + model + " /usr/bin/python3 pyverbs_suite.py passed.txt")
        .awaitEnd(Duration.ofMinutes(4));
  }

  private static List<String> passed(Host host) throws IOException {
    return Files.readAllLines(host.home().resolve("passed.txt"));
  }
}
