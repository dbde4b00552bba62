package io.verbena.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.verbena.cli.output.JsonOutput;
import io.verbena.sm.election.SmDescription;
import io.verbena.sm.election.SmState;
import io.verbena.sm.performance.CableEnd;
import io.verbena.sm.performance.CounterTotals;
import io.verbena.sm.performance.ErrorCounter;
import io.verbena.sm.performance.LinkCondition;
import io.verbena.sm.performance.LinkFault;
import io.verbena.sm.sa.SubnetAdministrator.Counts;
import io.verbena.sm.status.RecentEvents;
import io.verbena.sm.status.SmStatus;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class SmStatusCommandTest {
  private final StringWriter text = new StringWriter();

  private static List<SmStatus> status(SmState state, SmStatus.Topology topology) {
    return List.of(
        new SmStatus(
            new SmDescription(0xA, 15, state, 0),
            Instant.ofEpochMilli(1_500),
            List.of(new SmDescription(-1, 0, SmState.DISCOVERING, 0)),
            topology,
            new Counts(1, 2, 3, 4, 5, 6, 7, 8, 9),
            9,
            10,
            new SmStatus.Health(
                new CounterTotals(2, 12, 400, 5, Map.of(ErrorCounter.SYMBOL_ERRORS, 70L)),
                List.of(
                    new LinkCondition(
                        new CableEnd(1, 2),
                        new CableEnd(3, 4),
                        "S0 to L1",
                        List.of(LinkFault.ERRING),
                        "70 errors in 10 s",
                        false,
                        LinkCondition.Use.DRAINED))),
            List.of(new RecentEvents.Entry(Instant.EPOCH, true, "\"a\\b\" is silent"))));
  }

  @Test
  void aMasterShowsItsSubnet() {
    var topology = new SmStatus.Topology(1, "ftree", 2, 3, 0, 5, Map.of("4x NDR", 6), 1);
    SmStatusCommand.printText(new PrintWriter(text), status(SmState.MASTER, topology));
    assertThat(text.toString())
        .isEqualToNormalizingNewlines(
            """
            Port       0x000000000000000a, priority 15
            State      MASTER since 1970-01-01T00:00:01Z
            Other SM   0xffffffffffffffff, priority 0, DISCOVERING
            Nodes      switches 2, adapters 3, routers 0
            Links      6 active at 4x NDR
            Links      1 not active
            LIDs       5 in use, ours is 1
            Routing    ftree
            SA         groups 1, services 2, subscriptions 3
            Requests   answered 4, refused 5, dropped 6, shed 9
            Reports    delivered 7, lost 8
            Counters   ports 12, sweeps 2, bytes sent 400, packets sent 5
            Errors     symbol_errors 70
            Bad link   S0 to L1: erring (70 errors in 10 s); drained
            SMPs       dropped 10 that were late, repeated or unasked for
            Last changes
              1970-01-01T00:00:00Z warning: "a\\b" is silent
            """);
  }

  @Test
  void jsonHasAVersionGuidsAsTextAndNoTopologyForAStandby() throws IOException {
    new PrintWriter(text)
        .println(JsonOutput.oneLine(SmStatusCommand.toJson(status(SmState.STANDBY, null))));
    assertThat(text.toString())
        .startsWith("{\"version\":1,\"managers\":[{\"guid\":\"0x000000000000000a\"")
        .contains("\"faults\":[\"erring\"]", "\"use\":\"drained\"", "\"symbol_errors\":70")
        .contains("\"state\":\"STANDBY\"", "\"topology\":null", "\"\\\"a\\\\b\\\" is silent\"");
  }
}
