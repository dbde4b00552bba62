package io.verbena.mad;

import io.verbena.link.RocePort;
import io.verbena.packet.mad.Mad;
import io.verbena.verbs.Gid;
import java.util.LinkedHashSet;
import java.util.function.Consumer;
import java.util.function.Supplier;

/**
 * Finds out whether trains reach a standard peer. The ICRC covers the IPv4 ID, and a NIC that cuts
 * a train apart may number its packets in its own way; the peer then drops all but the first. Linux
 * answers any Get, so a train of two shows it.
 */
final class TrainProber {
  /** So many trains in a row must lose just their second packet, which chance seldom does. */
  private static final int PROOFS = 4;

  private static final int MOST_TRAINS = 12;
  private static final int MOST_PEERS = 1 << 14;
  private static final long LEAST_WAIT_NANOS = 15_000_000;
  private static final long MOST_WAIT_NANOS = 1_000_000_000;

  private final MadService service;
  private final RocePort port;
  private final LinkedHashSet<Gid> probed = new LinkedHashSet<>();

  TrainProber(MadService service, RocePort port) {
    this.service = service;
    this.port = port;
  }

  /** Starts probing a peer, unless that has been done or cannot matter. */
  void probe(MadAddress to, Supplier<Mad> get, long roundTripNanos) {
    Gid peer = to.route().destination();
    if (peer.isIpv4() && to.route().leavesHost() && port.sendsTrainsTo(peer) && probed.add(peer)) {
      if (probed.size() > MOST_PEERS) {
        probed.removeFirst();
      }
      new Probe(to, get, Math.clamp(2 * roundTripNanos, LEAST_WAIT_NANOS, MOST_WAIT_NANOS))
          .sendTrain();
    }
  }

  private final class Probe {
    private final MadAddress to;
    private final Supplier<Mad> get;
    private long waitNanos;
    private int trains;
    private int proofs;

    Probe(MadAddress to, Supplier<Mad> get, long waitNanos) {
      this.to = to;
      this.get = get;
      this.waitNanos = waitNanos;
    }

    void sendTrain() {
      trains++;
      MadTransaction first = send(_ -> {});
      send(second -> judge(first.response() != null, second.response() != null));
    }

    private MadTransaction send(Consumer<MadTransaction> onEnd) {
      var once = new MadTransaction.RetryPolicy(waitNanos, 0);
      return new MadTransaction(service, to, AssembledMad.of(get.get()), once, true, onEnd).start();
    }

    private void judge(boolean firstArrived, boolean secondArrived) {
      if (secondArrived) {
        return;
      }
      if (!firstArrived) {
        waitNanos = Math.min(2 * waitNanos, MOST_WAIT_NANOS);
      } else if (++proofs == PROOFS) {
        port.stopTrainsTo(
            to.route().destination(),
            "only the first of each train arrives. A NIC on the way may give them IPv4 IDs of its own");
        return;
      }
      if (trains < MOST_TRAINS) {
        sendTrain();
      }
    }
  }
}
