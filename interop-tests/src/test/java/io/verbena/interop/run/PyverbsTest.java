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
    Host host = hosts.a();
    assertThat(SUITE).as("rdma-core's tests, which dpkg may be set to leave out").isDirectory();
    host.run("cp", "-r", SUITE.toString(), "tests");
    host.run("gunzip", "-r", "tests");
    Files.copy(
        Checkout.MODULE.resolve("src/test/python/pyverbs_suite.py"),
        host.home().resolve("pyverbs_suite.py"));

    ProcessResult outcome =
        host.start("/usr/bin/python3 pyverbs_suite.py passed.txt").awaitEnd(Duration.ofMinutes(4));

    assertThat(outcome.status()).as(outcome.output()).isZero();
    assertThat(Files.readAllLines(host.home().resolve("passed.txt")))
        .as(outcome.output())
        .containsAll(required);
  }
}
