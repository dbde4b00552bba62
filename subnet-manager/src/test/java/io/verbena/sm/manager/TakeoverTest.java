package io.verbena.sm.manager;

import static io.verbena.sm.manager.Managed.assertConnected;
import static io.verbena.sm.manager.Managed.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.verbena.packet.mad.Mad;
import io.verbena.packet.mad.SaFields;
import io.verbena.packet.mad.SmpFields;
import io.verbena.packet.mad.SmpFields.PortInfo;
import io.verbena.sm.fake.FakeFabric;
import io.verbena.sm.fake.FakePort;
import io.verbena.sm.status.SmRequest;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What a new master keeps of the old one's work. */
class TakeoverTest {
  private final FakeFabric fabric = FakeFabric.fatTree(4, 3, 3);

  @Test
  void soundRoutesOfAnotherEngineAreKeptUntilTheOperatorAsksForNewOnes(@TempDir Path cache)
      throws Exception {
    assertThat(Managed.once(fabric, cache, "routing_engine updn")).isEmpty();
    int blocks = fabric.sets(SmpFields.LINEAR_FORWARDING_TABLE);
    try (Managed sm = Managed.start(fabric, fabric.port("H7", 1), cache).awaitUp()) {
      assertThat(fabric.sets(SmpFields.LINEAR_FORWARDING_TABLE)).isEqualTo(blocks);
      assertThat(sm.infos).anyMatch(line -> line.endsWith("are kept."));

      assertThat(sm.ask(SmRequest.Kind.REROUTE).success()).isTrue();
      assertThat(fabric.sets(SmpFields.LINEAR_FORWARDING_TABLE)).isGreaterThan(blocks);
      assertConnected(fabric);
    }
  }

  @Test
  @Tag("slow")
  void aStandbyCarriesOnTheGroupsAndIsKnownToTheHostsBeforeItReadsATable(
      @TempDir Path first, @TempDir Path second) throws Exception {
    SaClient sender = new SaClient(fabric, fabric.port("H4", 1));
    FakePort standbyPort = fabric.port("H11", 1);
    Managed master = Managed.start(fabric, first, "sm_priority 9").awaitUp();
    sender.join(1);
    int mlid = sender.join(2);
    new SaClient(fabric, fabric.port("H8", 1)).join(2);
    eventually(() -> assertThat(fabric.node("L2").multicastPorts(mlid)).hasSize(2));
    AtomicInteger fetches = new AtomicInteger();
    fabric.lose(
        mad -> Mad.METHOD.get(mad) == SaFields.METHOD_GET_TABLE && fetches.incrementAndGet() < 0);

    try (Managed standby =
        Managed.start(fabric, standbyPort, second, "sminfo_polling_timeout 200")) {
      eventually(() -> assertThat(fetches).hasValueGreaterThan(1));
      List<Boolean> servingAtEachRead = new CopyOnWriteArrayList<>();
      AtomicInteger tableSets = new AtomicInteger();
      fabric.lose(
          mad -> {
            int attribute = Mad.ATTRIBUTE_ID.get(mad);
            if (Mad.MGMT_CLASS.get(mad) == SmpFields.DIRECTED_ROUTE
                && (attribute == SmpFields.LINEAR_FORWARDING_TABLE
                    || attribute == SmpFields.MULTICAST_FORWARDING_TABLE)) {
              servingAtEachRead.add(sender.host().get(PortInfo.MASTER_SM_LID) == standbyPort.lid());
              tableSets.addAndGet(Mad.METHOD.get(mad) == Mad.METHOD_SET ? 1 : 0);
            }
            return false;
          });
      master.close();
      standby.awaitUp();

      assertThat(servingAtEachRead).containsOnly(true);
      assertThat(tableSets).as("unicast and multicast go on untouched").hasValue(0);
      assertThat(fabric.node("L2").multicastPorts(mlid)).hasSize(2);
      assertThat(new SaClient(fabric, fabric.port("H1", 1)).join(2)).isEqualTo(mlid);
      assertThat(standby.warnings).isEmpty();
    }
  }
}
