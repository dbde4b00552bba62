package io.verbena.cli.observe;

import static org.assertj.core.api.Assertions.assertThat;

import io.verbena.shim.ActivitySnapshot;
import io.verbena.sim.SimulatedNetwork;
import io.verbena.verbs.Access;
import io.verbena.verbs.Connection;
import io.verbena.verbs.Counter;
import io.verbena.verbs.Device;
import io.verbena.verbs.Listener;
import io.verbena.verbs.MemoryRegion;
import io.verbena.verbs.QueuePairState;
import io.verbena.verbs.QueuePairStatus;
import io.verbena.verbs.QueuePairType;
import io.verbena.verbs.RemoteMemory;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class TopTableTest {
  private static TopSample look(long seconds, long drops, QueuePairStatus... pairs) {
    ActivitySnapshot.Owner owner =
        new ActivitySnapshot.Owner(7, "a\033[2Jb", List.of(), List.of(pairs));
    Map<Counter, Long> counters =
        Map.of(Counter.DROPPED_BAD_ICRC, drops, Counter.BYTES_SENT, seconds * 125_000);
    return new TopSample(
        "rxe0", new ActivitySnapshot(counters, List.of(owner)), seconds * 1_000_000_000);
  }

  private static QueuePairStatus pair(int number, long sent, String failure) {
    QueuePairState state = failure.isEmpty() ? QueuePairState.RTS : QueuePairState.ERROR;
    return new QueuePairStatus(
        number,
        QueuePairType.RC,
        state,
        "10.0.0.2",
        9,
        sent,
        0,
        sent / 1000,
        0,
        4,
        12_340,
        "none",
        "",
        true,
        failure);
  }

  @Test
  void ratesAreBetweenTwoLooksAndTheBusiestComesFirst() {
    TopSample before = look(1, 3, pair(1, 9_000_000_000L, ""), pair(2, 0, ""));
    TopSample now =
        look(
            3,
            7,
            pair(1, 9_000_000_000L, "QP 1 failed\n"),
            pair(2, 500_000_000, ""),
            pair(3, 250, ""));

    assertThat(new TopTable(before, now).lines())
        .map(line -> line.replaceAll(" +", " "))
        .containsExactly(
            "rxe0: 3 queue pairs, sending 1.0 Mb/s, receiving 0 b/s",
            "Recovery: none",
            "Dropped: bad icrc 7 (2/s)",
            "",
            "OWNER QP TYPE STATE PEER SEND RECEIVE PKT/S RETRY/S RTT CC",
            "a\\u001b[2Jb[7] 0x000002 RC RTS 10.0.0.2 2.0 Gb/s 0 b/s 250k 0 12.3 us none",
            "a\\u001b[2Jb[7] 0x000003 RC RTS 10.0.0.2 1.0 kb/s 0 b/s 0 2 12.3 us none",
            "a\\u001b[2Jb[7] 0x000001 RC ERROR 10.0.0.2 0 b/s 0 b/s 0 0 12.3 us none",
            "QP 1 failed\\u000a");
  }

  @Test
  void aQueuePairCountsItsPayloadInBothDirections() throws Exception {
    try (SimulatedNetwork network = new SimulatedNetwork(1)) {
      Device server = network.addDevice();
      Device client = network.addDevice();
      RemoteMemory remote =
          server.allocate(100_000, Access.REMOTE_WRITE, Access.REMOTE_READ).remote();
      Listener listener = server.listen(7);
      network.fork(listener::accept);
      Connection peer =
          client.connect(new InetSocketAddress(server.port().gids().getFirst().address(), 7));
      MemoryRegion local = client.allocate(100_000);
      peer.write(local.all(), remote);
      peer.read(remote.slice(0, 70_000), local.slice(0, 70_000));

      QueuePairStatus near = client.queuePairs().getFirst();
      QueuePairStatus far = server.queuePairs().getFirst();
      assertThat(List.of(near.bytesSent(), far.bytesReceived())).containsOnly(100_000L);
      assertThat(List.of(near.bytesReceived(), far.bytesSent())).containsOnly(70_000L);
      assertThat(near.packetsReceived()).isEqualTo(far.packetsSent());
      assertThat(near.peerNumber()).isEqualTo(far.number());
      assertThat(near.roundTripNanos()).isPositive();
    }
  }
}
