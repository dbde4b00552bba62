package io.verbena.netty;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.charset.StandardCharsets;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** A small part of the tests on libibverbs, over Linux rxe in a guest. The script runs them all. */
@Tag("root")
@Tag("outside")
@Tag("long")
class RxeTest {
  @Test
  @Timeout(value = 15, unit = TimeUnit.MINUTES)
  void streamsAndDatagramsWorkOnTheLibibverbsBackEnd() throws Exception {
    var builder =
        new ProcessBuilder(
            System.getProperty("verbena.root") + "/interop-tests/netty-rxe",
            "NettySuiteTest$StringEcho",
            "NettySuiteTest$Rst",
            "DatagramChannelTest");
    builder.environment().put("TEST_CLASSPATH", System.getProperty("java.class.path"));
    builder.environment().put("RXE_TIMEOUT", "600");
    Process process = builder.redirectErrorStream(true).start();
    String output = new String(process.getInputStream().readAllBytes(), StandardCharsets.UTF_8);

    assertThat(process.waitFor()).as(output).isZero();
    assertThat(output).contains(" 0 failed, 0 not run, on libibverbs");
  }
}
