package io.verbena.interop.topology;

import static org.assertj.core.api.Assertions.assertThat;

import io.verbena.interop.run.ProgramPair;
import io.verbena.interop.testbed.InSandbox;
import io.verbena.interop.testbed.RunningProgram;
import io.verbena.interop.testbed.Sandbox;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Programs that use two devices, for speed or to outlast the loss of one. */
@InSandbox
class TwoRailsTest {
  private static final int UCX_PORT = 13337;
  private static final int MESSAGE_BYTES = 1 << 20;
  private static final int MESSAGES = 8;

  private Cabling both;

  @BeforeEach
  void makeHosts(Sandbox sandbox) {
    both = Cabling.in(sandbox);
    both.cable("eth0", 1);
    both.cable("eth1", 2);
  }

  @Test
  void ucxSpreadsLargeMessagesOverBoth() {
    String line = "env UCX_TLS=rc_v ucx_perftest";
    new ProgramPair(
            line,
            line + " SERVER -t tag_bw -w 1 -s %d -n %d".formatted(MESSAGE_BYTES, MESSAGES),
            UCX_PORT,
            "Final: +" + MESSAGES)
        .assertPasses(both.b().at("10.47.1.2"), both.a().at("10.47.1.1"));
    for (String device : List.of("rxe0", "rxe1")) {
      assertThat(both.a().counter(device, "bytes_sent"))
          .as(device)
          .isGreaterThan(MESSAGES * MESSAGE_BYTES / 3);
      assertThat(both.b().counter(device, "bytes_received"))
          .as(device)
          .isGreaterThan(MESSAGES * MESSAGE_BYTES / 3);
    }
  }

  /** The flag would overtake the data, whose rail is slow and loses packets. */
  @Test
  void ucxsFenceHoldsOneRailsWritesBehindTheOthers() {
    both.a().configure("tc qdisc add dev eth0 root tbf rate 10mbit burst 2k latency 100ms");
    both.b()
        .configure(
            """
            nft 'add table ip loss; add chain ip loss in { type filter hook prerouting priority 0; }'
            nft add rule ip loss in iifname eth0 numgen inc mod 23 == 22 drop
            """);
    RunningProgram receiver = both.b().start("verbena run rails check_blocks_at_each_flag");
    receiver.awaitOutput("listening");

    both.a().run("verbena run rails put_fence_and_flag");

    receiver.awaitOutput("all arrived");
    assertThat(receiver.output().lines()).containsSubsequence("rxe0", "rxe1");
    assertThat(both.a().counter("rxe0", "retransmitted_packets")).isPositive();
  }

  @Test
  void aProgramThatFailsOverFinishesOnTheSecond() {
    RunningProgram receiver = both.b().start("verbena run failover receive");
    receiver.awaitOutput("listening");
    RunningProgram sender = both.a().start("verbena run failover send_all");
    sender.awaitOutput("ready");
    both.b().configure("ip link set eth0 down");
    assertThat(sender.awaitEnd().output().lines())
        .containsSubsequence("rxe0", "ready", "rxe1", "passed");
    assertThat(receiver.awaitEnd().output().lines()).containsSubsequence("rxe0", "rxe1", "passed");
  }
}
