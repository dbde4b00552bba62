package io.verbena.interop.fabric;

import static io.verbena.interop.testbed.RunningProgram.patiently;
import static org.assertj.core.api.Assertions.assertThat;

import io.verbena.interop.run.StockProgramPairs;
import io.verbena.interop.testbed.Host;
import io.verbena.interop.testbed.OnTwoHosts;
import io.verbena.interop.testbed.ProcessResult;
import io.verbena.interop.testbed.RunningFabric;
import io.verbena.interop.testbed.RunningFabric.Node;
import io.verbena.interop.testbed.TwoHosts;
import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * H0 and H7 share a partition, and H5 has another. Hosts are limited members of the default one.
 */
@OnTwoHosts
class PartitionsTest {
  private static final String PARTITIONS =
      """
      Default=0x7fff : ALL=limited, ALL_SWITCHES=full;
      red=0x1 : 0x0256420200000001=full, 0x0256420200000071=full;
      blue=0x2 : 0x0256420200000051=full;
      """;

  private static RunningFabric fabric;
  private static Node red;
  private static Node otherRed;
  private static Node blue;

  @BeforeAll
  static void start(TwoHosts hosts) throws IOException {
    for (Host host : List.of(hosts.a(), hosts.b())) {
      Files.writeString(host.home().resolve("partitions.conf"), PARTITIONS);
    }
    fabric =
        RunningFabric.split(hosts, "L0,L1,S0", "L2,L3,S1", "fat-tree:4", "-P", "partitions.conf");
    red = fabric.node("H0");
    otherRed = fabric.node("H7");
    blue = fabric.node("H5");
  }

  @AfterAll
  static void stop() {
    if (fabric != null) {
      fabric.close();
    }
  }

  @Test
  void membersConnectAndExchangeDatagrams() {
    assertThat(List.of(red.read("pkeys/0"), red.read("pkeys/1")))
        .containsExactly("0x7fff", "0x8001");

    StockProgramPairs.rping().assertPasses(red, otherRed);
    StockProgramPairs.udaddy().assertPasses(red, otherRed);
  }

  @Test
  void aStrangerGetsNoPath() {
    red.start("rping -s -a H0");

    assertThat(blue.start("rping -c -a H0 -C 1").awaitEnd().output())
        .contains("ROUTE_ERROR", "share no partition");
  }

  /** In the default partition, and in its own. */
  @ParameterizedTest
  @ValueSource(ints = {0, 1})
  void aStrangerThatGoesByLidIsDroppedAndCounted(int pkeyIndex) {
    String line = "ib_write_bw -F -n 5 -s 64 -u 10 --pkey_index=" + pkeyIndex;
    long before = droppedBySwitches();
    red.start(line);
    patiently().until(() -> red.listensOnTcp(StockProgramPairs.EXCHANGE_PORT));

    ProcessResult outcome = blue.start(line + " H0").awaitEnd();

    assertThat(outcome.status()).as(outcome.output()).isNotZero();
    assertThat(outcome.output()).contains("Failed status 12");
    assertThat(droppedBySwitches()).isGreaterThan(before);
  }

  private static long droppedBySwitches() {
    return Pattern.compile("ConstraintErrors == (\\d+)")
        .matcher(red.start("/usr/sbin/ibqueryerrors --switch").awaitEnd().output())
        .results()
        .mapToLong(found -> Long.parseLong(found.group(1)))
        .sum();
  }
}
