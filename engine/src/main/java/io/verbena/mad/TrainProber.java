package io.verbena.mad;

import io.verbena.link.RocePort;
import io.verbena.packet.mad.Mad;
import io.verbena.timer.Timers;
import io.verbena.verbs.Gid;
import java.util.LinkedHashSet;
import java.util.function.Consumer;

/**
 * Finds out whether trains reach a peer. The ICRC covers the IPv4 ID, so a standard peer drops the
 * packets of a train that a NIC has numbered in its own way.
 *
 * <p>Each round is a train of two Gets and then a lone one. Linux answers every Get, in order, so
 * the lone one's answer shows what became of the train, however slow the peer is.
 */
final class TrainProber {
  /** No device serves this attribute, so the Gets have no effect. */
  private static final int ATTRIBUTE = 0x0030;

  /** So many trains must be damaged while their lone packets arrive, which chance seldom does. */
  private static final int DAMAGED_TRAINS = 6;

  /** A full batch can part a train's packets, so one that is whole proves too little. */
  private static final int WHOLE_TRAINS = 2;

  private static final int UNANSWERED_ROUNDS = 8;
  private static final int MOST_PEERS = 1 << 14;
  private static final MadTransaction.RetryPolicy ONCE =
      new MadTransaction.RetryPolicy(Timers.nanosOfExponent(16), 0);

  private final MadService service;
  private final RocePort port;
  private final MadService.Topic topic;
  private final LinkedHashSet<Gid> probed = new LinkedHashSet<>();

  TrainProber(MadService service, RocePort port, MadService.Topic topic) {
    this.service = service;
    this.port = port;
    this.topic = topic;
  }

  /** Starts probing a peer, unless that has been done or cannot matter. */
  void probe(MadAddress to) {
    Gid peer = to.route().destination();
    if (peer.isIpv4() && to.route().leavesHost() && port.sendsTrainsTo(peer) && probed.add(peer)) {
      if (probed.size() > MOST_PEERS) {
        probed.removeFirst();
      }
      new Probe(to).startRound();
    }
  }

  private final class Probe {
    private final MadAddress to;
    private int damaged;
    private int whole;
    private int unanswered;

    Probe(MadAddress to) {
      this.to = to;
    }

    void startRound() {
      MadTransaction first = send(_ -> {});
      MadTransaction second = send(_ -> {});
      service.joinLastTwo();
      send(
          lone ->
              judge(
                  lone.response() != null, first.response() != null && second.response() != null));
    }

    private MadTransaction send(Consumer<MadTransaction> onEnd) {
      AssembledMad get = AssembledMad.of(topic.create().set(Mad.ATTRIBUTE_ID, ATTRIBUTE));
      return new MadTransaction(service, to, get, ONCE, true, onEnd).start();
    }

    private void judge(boolean loneArrived, boolean trainArrived) {
      if (trainArrived) {
        whole++;
      } else if (loneArrived) {
        damaged++;
      } else {
        unanswered++;
      }
      Gid peer = to.route().destination();
      if (damaged == DAMAGED_TRAINS) {
        port.stopTrainsTo(
            peer,
            "trains of packets do not arrive whole. A NIC on the way may give them IPv4 IDs of its own");
      } else if (unanswered == UNANSWERED_ROUNDS) {
        probed.remove(peer); // The next connection tries again.
      } else if (whole < WHOLE_TRAINS) {
        startRound();
      }
    }
  }
}
