package io.verbena.netty;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.charset.StandardCharsets;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The stock protocols in a network namespace whose loopback drops one packet in a hundred. */
@Tag("root")
@Tag("outside")
class LossTest {
  private static final String SCRIPT =
      """
      set -e
      ip link set lo up
      nft 'add table inet loss; add chain inet loss in { type filter hook input priority 0; }'
      nft 'add rule inet loss in udp dport 4791 numgen random mod 100 == 0 counter drop'
      timeout 200 "$@"
      nft list table inet loss
      """;

  @Test
  void tlsHttpAndGrpcWorkAtOnePercentLoss() throws Exception {
    Process process =
        new ProcessBuilder(
                "unshare",
                "--net",
                "bash",
                "-c",
                SCRIPT,
                "-",
                System.getProperty("java.home") + "/bin/java",
                "--enable-native-access=ALL-UNNAMED",
                "-XX:TieredStopAtLevel=1",
                "-Dverbena.test.singlePackets=true",
                "-cp",
                System.getProperty("java.class.path"),
                SuiteMain.class.getName(),
                "ProtocolsTest")
            .redirectErrorStream(true)
            .start();
    String output = new String(process.getInputStream().readAllBytes(), StandardCharsets.UTF_8);

    assertThat(process.waitFor()).as(output).isZero();
    assertThat(output).contains("4 passed, 0 failed").containsPattern("counter packets [1-9]\\d+ ");
  }
}
