package io.verbena.qp;

import static io.verbena.verbs.QueuePairState.INIT;
import static io.verbena.verbs.QueuePairState.RTR;
import static io.verbena.verbs.QueuePairState.RTS;
import static io.verbena.verbs.QueuePairState.SQD;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.verbena.packet.header.Operation;
import io.verbena.sim.Faults;
import io.verbena.sim.ScriptedPeer;
import io.verbena.testing.End;
import io.verbena.testing.Simulated;
import io.verbena.verbs.AddressVector;
import io.verbena.verbs.AsyncEvent;
import io.verbena.verbs.Attribute;
import io.verbena.verbs.CompletionQueue;
import io.verbena.verbs.CompletionStatus;
import io.verbena.verbs.ConnectOptions;
import io.verbena.verbs.Counter;
import io.verbena.verbs.Device;
import io.verbena.verbs.DeviceOptions;
import io.verbena.verbs.Listener;
import io.verbena.verbs.Mtu;
import io.verbena.verbs.QueuePairOptions;
import io.verbena.verbs.QueuePairState;
import io.verbena.verbs.QueuePairType;
import io.verbena.verbs.VerbsException;
import io.verbena.verbs.WorkCompletion;
import java.net.InetAddress;
import java.time.Duration;
import java.util.HashSet;
import java.util.Set;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class StatesTest extends Simulated {
  private static final int MESSAGES = 10;

  @Test
  void sqdFinishesWhatHadStartedAndStartsNothingUnderLoss() throws Exception {
    SplittableRandom random = new SplittableRandom(1);
    Set<Integer> started = new HashSet<>();
    ScriptedPeer.watch(
        network,
        packet -> {
          if (packet.operation() == Operation.WRITE_FIRST) {
            started.add(packet.bth().psn());
          }
        });
    network.setFaults(new Faults().loss(0.05));
    Set<Integer> stops = new HashSet<>();
    for (int round = 0; round < 200; round++) {
      End a = new End(near, 5000);
      End b = new End(far, 5000);
      a.settings.logWindow = random.nextInt(1, 5);
      End.connect(a, b);
      started.clear();
      for (int id = 0; id < MESSAGES; id++) {
        a.qp.postSend(a.request(0, 5000).id(id).write(b.region.address(), b.region.rkey()));
      }
      network.sleep(Duration.ofNanos(random.nextLong(100_000)));
      a.qp.modify(SQD, Attribute.NOTIFY_DRAINED.is(true));
      int begun = started.size();
      assertThat(near.nextEvent(Duration.ofSeconds(10)).orElseThrow().type())
          .isEqualTo(AsyncEvent.Type.SQ_DRAINED);
      assertThat(a.cq.poll(WorkCompletion.array(MESSAGES))).isEqualTo(begun);
      network.sleep(Duration.ofSeconds(1));
      assertThat(started).hasSize(begun);
      a.qp.modify(RTS);
      for (int id = begun; id < MESSAGES; id++) {
        assertThat(a.nextSuccess().id()).isEqualTo(id);
      }
      stops.add(begun);
    }
    assertThat(stops).as("the places where it stopped").hasSizeGreaterThan(5);
  }

  @Test
  void aDrainedQueuePairCanChangeItsAttributesAndStillResponds() throws Exception {
    End a = new End(near, 8);
    End b = new End(far, 8);
    End.connect(a, b);
    a.qp.postSend(a.request(0, 0).write(0, 0));
    a.qp.modify(SQD);
    assertThat(a.qp.isDraining()).isTrue();
    assertRefused(
        VerbsException.Reason.BUSY,
        () -> a.qp.modify(SQD, Attribute.TIMEOUT.is(10)),
        "still draining");
    a.nextSuccess();
    assertThat(events(near)).as("events that nobody asked for").isEmpty();
    b.qp.postSend(b.request(0, 8).read(a.region.address(), a.region.rkey()));
    b.nextSuccess();
    AddressVector nowhere = AddressVector.to(ScriptedPeer.ADDRESS);
    a.qp.modify(
        SQD,
        Attribute.TIMEOUT.is(10),
        Attribute.RETRY_COUNT.is(1),
        Attribute.ADDRESS_VECTOR.is(nowhere));
    assertInvalid(() -> a.qp.modify(RTS, Attribute.CURRENT_STATE.is(RTS)), "cur_qp_state is RTS");
    a.qp.modify(RTS);
    a.qp.postSend(a.request(0, 0).write(0, 0));
    assertThat(a.next().explanation()).contains("192.0.2.99", "2 tries of 4 ms");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          UD|[pkey_index, port_num, qkey]||[sq_psn]
          UC|[pkey_index, port_num, qp_access_flags]|[ah_attr, path_mtu, dest_qp_num, rq_psn]|[sq_psn]
          XRC_SEND|[pkey_index, port_num, qp_access_flags]|[ah_attr, path_mtu, dest_qp_num, rq_psn]|[sq_psn, timeout, retry_cnt, rnr_retry, max_rd_atomic]
          XRC_RECEIVE|[pkey_index, port_num, qp_access_flags]|[ah_attr, path_mtu, dest_qp_num, rq_psn, max_dest_rd_atomic, min_rnr_timer]|[sq_psn, timeout]
          """)
  void eachTypeNeedsItsOwnAttributes(QueuePairType type, String init, String rtr, String rts) {
    End end =
        type == QueuePairType.XRC_RECEIVE
            ? new End(
                near, 0, near.createCompletionQueue(1), _ -> near.openXrcDomain().createQueuePair())
            : new End(near, type, 0, options -> options);
    assertInvalid(() -> end.qp.modify(INIT), "needs " + init);
    end.toInit();
    if (rtr != null) {
      assertInvalid(() -> end.qp.modify(RTR), "needs " + rtr);
    }
    end.toRtr(AddressVector.to(End.gidOf(far)), 5, 0);
    assertInvalid(() -> end.qp.modify(RTS), "needs " + rts);
    assertInvalid(() -> end.qp.modify(SQD), "no such move");
    assertInvalid(() -> end.qp.modify(QueuePairState.SQE), "no such move");
  }

  private Device partitioned(String address, int pkey) {
    return network.addDevice(
        new DeviceOptions().address(InetAddress.ofLiteral(address)).pkeys(0x8009, pkey),
        Mtu.MTU_1024);
  }

  @ParameterizedTest
  @CsvSource({
    "0x8001,0x8001,true",
    "0x8001,0x0001,true",
    "0x0001,0x0001,false",
    "0x8001,0x8002,false"
  })
  void aPacketNeedsThePartitionAndOneFullMember(int ours, int theirs, boolean passes)
      throws Exception {
    End a = new End(partitioned("192.0.2.11", ours), 0);
    End b = new End(partitioned("192.0.2.12", theirs), 0);
    a.settings.pkeyIndex = 1;
    b.settings.pkeyIndex = 1;
    End.connect(a, b);
    a.qp.postSend(a.request(0, 0).write(0, 0));
    assertThat(a.next().status() == CompletionStatus.SUCCESS).isEqualTo(passes);
    assertThat(b.device.counter(Counter.DROPPED_BAD_PKEY) == 0).isEqualTo(passes);
  }

  @Test
  void queuePairOneTakesAnyKeyOfTheTableAndAConnectionStaysInThatPartition() throws Exception {
    End client = new End(partitioned("192.0.2.11", 0x0001), 0);
    End server = new End(partitioned("192.0.2.12", 0x8001), 0);
    Listener listener = server.device.listen(1);
    assertThatThrownBy(() -> near.connect(End.addressOf(server.device, 1)))
        .hasMessageContaining("nothing answered");
    network.fork(
        () ->
            listener
                .nextRequest(Duration.ofSeconds(1))
                .orElseThrow()
                .accept(server.qp, new ConnectOptions()));
    client.settings.pkeyIndex = 1;
    client.toInit();
    client.device.connect(client.qp, End.addressOf(server.device, 1), new ConnectOptions());
    assertThat(server.qp.query(Attribute.PKEY_INDEX)).contains(1);
    client.settings.pkeyIndex = 2;
    client.qp.modify(QueuePairState.RESET);
    assertInvalid(client::toInit, "pkey_index is 2");
  }

  @Test
  void tenThousandIdleQueuePairsLeaveNoTimerSet() throws Exception {
    CompletionQueue cq = near.createCompletionQueue(10_000);
    CompletionQueue unused = far.createCompletionQueue(1);
    for (int pair = 0; pair < 10_000; pair++) {
      End a =
          new End(
              near, 0, cq, _ -> near.defaultDomain().createQueuePair(QueuePairOptions.rc(cq, cq)));
      End.connect(
          a,
          new End(
              far,
              0,
              unused,
              _ -> far.defaultDomain().createQueuePair(QueuePairOptions.rc(unused, unused))));
      a.qp.postSend(a.request(0, 0).write(0, 0));
    }
    Duration forEver = Duration.ofNanos(Long.MAX_VALUE);
    assertThatThrownBy(() -> network.sleep(forEver)).hasMessageContaining("no timer set");
    assertThat(network.now()).isLessThan(Duration.ofSeconds(1));
    assertThat(cq.poll(WorkCompletion.array(10_000))).isEqualTo(10_000);
  }
}
