package io.verbena.interop.run;

import static io.verbena.interop.run.ProgramPair.THROUGH_CM;
import static io.verbena.interop.run.StockProgramPairs.EXCHANGE_PORT;
import static io.verbena.interop.testbed.RunningProgram.patiently;
import static org.assertj.core.api.Assertions.assertThat;

import io.verbena.interop.testbed.Host;
import io.verbena.interop.testbed.OnTwoHosts;
import io.verbena.interop.testbed.ProcessResult;
import io.verbena.interop.testbed.TwoHosts;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** SIGKILL in mid-transfer, while another pair of programs works through the same two daemons. */
@OnTwoHosts
@Tag("long")
class KilledProgramsTest {
  private static final int ROUNDS = 200;

  /** Enough to kill each end of each kind of victim twice, which loads all the code for it. */
  private static final int WARM_UP = 16;

  private static final int MIB = 1 << 20;

  /** None of these ends by itself. */
  private static final List<ProgramPair> VICTIMS =
      List.of(rping(), perftest("write"), perftest("read"), perftest("send"));

  /** Its client prints each ping that came back intact, and ends at one that did not. */
  private static final ProgramPair BYSTANDER =
      new ProgramPair(
          "rping -s -a SERVER -p 7176 -S 32",
          "stdbuf -oL rping -c -a SERVER -p 7176 -S 32 -V -v",
          THROUGH_CM,
          "");

  private interface Progress {
    boolean isMadeBy(Host.Program client) throws IOException;
  }

  private record Pair(Host.Program server, Host.Program client) {}

  private static ProgramPair rping() {
    String line = "rping -a SERVER -p 7175 -S 65000";
    return new ProgramPair(line + " -s", line + " -c", THROUGH_CM, "");
  }

  private static ProgramPair perftest(String operation) {
    return StockProgramPairs.symmetric(
        "ib_%s_bw -x 1 -F -t 16 -n 100000000 -N".formatted(operation), EXCHANGE_PORT, "");
  }

  @Test
  @Timeout(value = 15, unit = TimeUnit.MINUTES)
  void theDaemonsStayFlatAndABystanderIsUnharmed(TwoHosts hosts) throws IOException {
    Pair bystander = start(BYSTANDER, hosts, client -> client.output().contains("ping data"));
    DaemonFootprint a = new DaemonFootprint(hosts.a());
    DaemonFootprint b = new DaemonFootprint(hosts.b());
    killRounds(WARM_UP, hosts, a, bystander);
    DaemonFootprint.Held beforeOnA = measure(a);
    DaemonFootprint.Held beforeOnB = measure(b);

    killRounds(ROUNDS, hosts, a, bystander);

    assertFlat(beforeOnA, a);
    assertFlat(beforeOnB, b);
    assertIntact(bystander);
  }

  private static void killRounds(int rounds, TwoHosts hosts, DaemonFootprint wire, Pair bystander)
      throws IOException {
    for (int round = 0; round < rounds; round++) {
      long pinged = bystander.client.outputLength();
      ProgramPair victim = VICTIMS.get(round / 2 % VICTIMS.size());
      long idle = wire.bulkBytes();
      Pair pair = start(victim, hosts, _ -> wire.bulkBytes() > idle + MIB);

      Host.Program killed = round % 2 == 0 ? pair.client : pair.server;
      Host.Program survivor = round % 2 == 0 ? pair.server : pair.client;
      assertThat(killed.isAlive()).as(killed::output).isTrue();
      killed.kill();
      if (victim.tcpPort() == THROUGH_CM) {
        // It ends at the disconnection, or at a request that found the victim's memory gone.
        ProcessResult outcome = survivor.awaitEnd();
        assertThat(outcome.status()).as(outcome.output()).isNotEqualTo(ProcessResult.TIMED_OUT);
        assertThat(outcome.output()).containsAnyOf("DISCONNECT EVENT", "cq completion failed");
      } else {
        survivor.kill();
      }
      patiently().until(() -> bystander.client.outputLength() > pinged);
    }
  }

  /** The server is on the first host, and the client on the second. */
  private static Pair start(ProgramPair pair, TwoHosts hosts, Progress progress) {
    Host.Program server = pair.serve(hosts.a(), hosts.a()::start);
    Host.Program client =
        patiently()
            .until(
                () -> {
                  Host.Program tried = hosts.b().start(pair.call(hosts.a()));
                  patiently().until(() -> !tried.isAlive() || progress.isMadeBy(tried));
                  return tried;
                },
                tried -> tried.isAlive() || !ProgramPair.wasTooEarly(tried.awaitEnd()));
    assertThat(client.isAlive()).as(client::output).isTrue();
    return new Pair(server, client);
  }

  private static void assertFlat(DaemonFootprint.Held before, DaemonFootprint daemon)
      throws IOException {
    DaemonFootprint.Held after = measure(daemon);
    String both = "before: %s, after: %s".formatted(before, after);
    // It opens a file for a moment whenever it writes a counter.
    patiently()
        .untilAsserted(
            () -> assertThat(daemon.descriptors()).isLessThanOrEqualTo(before.descriptors()));
    assertThat(after.mappings()).as(both).isEqualTo(before.mappings()).isPositive();
    assertThat(after.heap()).as(both).isLessThan(before.heap() + ROUNDS * 512);
    // The compiler is still at work, and keeps some of what it takes.
    assertThat(after.resident()).as(both).isLessThan(before.resident() + 32 * MIB);
  }

  /** Waits until the daemon has only the bystander. */
  private static DaemonFootprint.Held measure(DaemonFootprint daemon) throws IOException {
    patiently().untilAsserted(() -> assertThat(daemon.statusRows()).hasSize(1));
    return daemon.held();
  }

  private static void assertIntact(Pair bystander) {
    assertThat(bystander.server.isAlive()).as(bystander.server::output).isTrue();
    assertThat(bystander.server.output()).isEmpty();
    assertThat(bystander.client.isAlive()).isTrue();
    bystander.client.kill();
    List<String> pings = bystander.client.output().lines().toList();
    // The last line may be cut short.
    for (int ping = 0; ping < pings.size() - 1; ping++) {
      assertThat(pings.get(ping)).startsWith("ping data: rdma-ping-" + ping + ": ");
    }
  }
}
