package io.verbena.rc;

import io.verbena.congestion.PeerBudget;
import io.verbena.congestion.RttEstimator;
import io.verbena.fault.FaultRule;
import io.verbena.link.OutboundBatch;
import io.verbena.link.RocePort;
import io.verbena.packet.header.Packet;
import io.verbena.packet.header.ReportEth;
import io.verbena.qp.AgreedExtensions;
import io.verbena.qp.QpContext;
import io.verbena.verbs.Attribute;
import io.verbena.verbs.Counter;
import io.verbena.verbs.Extension;
import org.jspecify.annotations.Nullable;

/**
 * Follows a requester's packets from leaving to arriving, and draws the conclusions: the round
 * trip, the window, the rate and, with selective repeat, which packets to send again.
 */
final class LossDetector implements InFlightPackets.Listener {
  final SackScoreboard scoreboard;
  final InFlightPackets inFlight;
  final Pacer pacer;

  private final QpContext qp;
  private final CongestionController congestion;
  private final RttEstimator path;
  private final Runnable wake;
  private final TailLossProber prober;
  private PeerBudget.Share share;
  private int mostPackets;
  private @Nullable FaultRule fault;
  private boolean selective;
  private int answeredProbe = ReportEth.NO_PROBE;
  private boolean delivered;

  LossDetector(QpContext qp, CongestionController congestion, long firstPsn, Runnable wake) {
    this.qp = qp;
    this.congestion = congestion;
    path = congestion.path;
    scoreboard = new SackScoreboard(qp.engine().reorderBuffers(), firstPsn);
    inFlight = new InFlightPackets(scoreboard, this);
    this.wake = wake;
    share = currentBudget().join(wake);
    pacer = new Pacer(qp.engine().timers(), path, wake);
    prober = new TailLossProber(qp, path, this::budget, wake);
  }

  private PeerBudget currentBudget() {
    fault = qp.receiver().faultOnPath();
    return qp.engine().budgetOf(qp.peer().route(), path.mtu(), fault);
  }

  /** Changes budgets when an injected fault begins or ends. */
  @SuppressWarnings("ReferenceEquality")
  void followFaults() {
    if (qp.receiver().faultOnPath() != fault) {
      reconfigure();
    }
  }

  PeerBudget.Share share() {
    return share;
  }

  PeerBudget budget() {
    return share.budget();
  }

  boolean isSelective() {
    return selective;
  }

  void agreed(AgreedExtensions agreement) {
    selective |= agreement.extensions().contains(Extension.SELECTIVE_REPEAT);
    if (fault == null) {
      budget().path().onHandshake(agreement.roundTripNanos());
    }
    reconfigure();
  }

  void reconfigure() {
    AgreedExtensions agreement = qp.agreement();
    if (!currentBudget().equals(budget())) {
      PeerBudget old = budget();
      share.close(); // The path has changed in SQD, or a fault has begun or ended on it.
      share = currentBudget().join(wake);
      budget().continueAfter(old);
      share.setInFlight(inFlight.count());
    }
    if (fault != null) {
      path.forget(); // A round trip that met no injected delay would make that delay pass for a
      // queue.
    }
    mostPackets = 1 << qp.attributes().get(Attribute.LOG_TX_PSN_WINDOW);
    budget()
        .setBuffer(
            agreement == null || agreement.bufferBytes() <= 0
                ? qp.port().packetsPerBuffer(path.mtu())
                : RocePort.packetsIn(agreement.bufferBytes(), path.mtu()));
  }

  /** The most packets in flight. */
  int limit() {
    return Math.min(Math.min(mostPackets, budget().limit()), congestion.windowPackets());
  }

  /** The most PSNs outstanding, which includes those that arrived behind a gap. */
  int span() {
    return selective ? Math.min(mostPackets, ReorderBuffer.reach(path.mtu())) : mostPackets;
  }

  long bytesPerSecond() {
    return Math.min(budget().bytesPerSecond(path.mtu()), congestion.bytesPerSecond());
  }

  /**
   * The PSNs that each request of a READ asks for. Its responses come as one burst, so it is a part
   * of the window and of what the rate allows in a round trip.
   */
  int readChunk() {
    long paced = (long) (congestion.bytesPerSecond() * 0.5e-9 * path.lateNanos() / path.mtu());
    long now = path.lateNanos() == 0 ? limit() / 4 : Math.min(limit() / 4, paced);
    return Math.clamp(now, 1, Pacer.TURN);
  }

  void onSent(long start, long end, boolean needsResponse, boolean again) {
    long number = budget().number((int) (end - start));
    inFlight.onSent(start, end, needsResponse, again, path.nowNanos(), number);
  }

  void onBurst(long bytes, long bytesPerSecond, boolean more) {
    inFlight.endBurst();
    watch(true);
    if (selective && !more) {
      prober.onTail();
    }
    pacer.onSent(bytes, bytesPerSecond);
    congestion.flow().onSent();
  }

  void watch(boolean outstanding) {
    if (selective) {
      prober.watch(outstanding);
    }
  }

  /** Sends the PROBE that is due. Returns whether it still has to, for want of room. */
  boolean probe(OutboundBatch out) {
    if (prober.isDue() && out.hasRoom()) {
      prober.write(out, inFlight.mark());
    }
    return prober.isDue();
  }

  /**
   * Takes what a REPORT has beyond an ACK, or returns false if it cannot be true. Its bitmap starts
   * at {@code first}.
   */
  boolean onReport(Packet report, long first, long high) {
    ReportEth header = report.reportEth();
    int named = SackScoreboard.namedBy(report);
    if ((header.queueBytes() | header.sentBytes() | header.bitsPerSecond()) < 0
        || named > Math.min(high - first, ReorderBuffer.reach(path.mtu()))
        || (named > 0 && !qp.engine().offer().selectiveRepeat())) {
      return false;
    }
    if (header.bitsPerSecond() > 0) {
      path.stamp.set(
          header.hop(),
          header.queueBytes(),
          header.sentBytes(),
          header.timeNanos(),
          header.bitsPerSecond());
    }
    if (header.probe() != ReportEth.NO_PROBE) {
      answeredProbe = header.probe();
    }
    if (named > 0) {
      selective = true; // The peer may have had our answer about extensions before we had its.
      scoreboard.onReport(report, first, first + named);
    }
    return true;
  }

  /** Draws the conclusions from a run of responses. Returns whether any packet had arrived. */
  boolean review(long acked) {
    delivered = acked > scoreboard.acked();
    scoreboard.onAcked(acked);
    inFlight.review(
        selective ? answeredProbe : ReportEth.NO_PROBE,
        path.nowNanos(),
        path.leastRoundTripNanos());
    answeredProbe = ReportEth.NO_PROBE;
    prober.onAnswer(delivered);
    qp.peer().route().clearTrouble();
    share.onAnswer();
    share.setInFlight(inFlight.count());
    return delivered;
  }

  @Override
  public void onDelivered(int packets, long end) {
    delivered = true;
    budget().onDelivered(packets, end);
    path.onDelivered((long) packets * path.mtu());
  }

  @Override
  public void onLost(int packets, int run, long first) {
    budget().onLost(packets, run, first);
    prober.onLoss();
    congestion.flow().onLoss();
  }

  @Override
  public void onRoundTrip(long nanos) {
    if (answeredProbe != ReportEth.NO_PROBE && prober.hasWaited()) {
      return; // The ACK was lost, and the time is that of the wait.
    }
    path.onRoundTrip(nanos);
    budget().path().onRoundTrip(nanos);
    qp.engine().counters().increment(Counter.ROUND_TRIPS);
    qp.engine().counters().add(Counter.ROUND_TRIP_NANOS, nanos);
    congestion.flow().onRoundTrip();
  }

  /** Everything is to be sent again, for a loss that selective repeat did not repair. */
  void onGoingBack(boolean timedOut) {
    budget().onGoingBack(inFlight.count(), inFlight.oldestNumber(), timedOut);
    if (timedOut && selective) {
      prober.onAckTimeout();
    }
    pacer.reset();
    prober.onLoss();
    congestion.flow().onLoss();
  }

  /** Takes all packets out of flight, since they are to be sent again. */
  void forgetInFlight() {
    inFlight.clear();
    share.setInFlight(0);
  }

  void stop() {
    share.close();
    pacer.stop();
    prober.stop();
    inFlight.clear();
    scoreboard.responses.clear();
  }
}
