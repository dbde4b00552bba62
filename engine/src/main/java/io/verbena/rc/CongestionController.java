package io.verbena.rc;

import io.verbena.congestion.CongestionChoice;
import io.verbena.congestion.RttEstimator;
import io.verbena.link.OutboundBatch;
import io.verbena.qp.QpContext;
import io.verbena.verbs.CongestionControl;
import io.verbena.verbs.Counter;
import java.util.Objects;

/**
 * A connection's congestion control: it runs the algorithm in force, for requests and READ
 * responses alike, and answers the marks on the peer's packets with CNPs.
 */
final class CongestionController {
  private static final CongestionControl.Flow UNCONTROLLED = new CongestionControl.Flow() {};

  private static final CongestionChoice DIRECT =
      new CongestionChoice(null, "The peer is on this device, so data goes from memory to memory.");

  /** DCQCN's least time between a flow's CNPs. */
  private static final long NOTIFICATION_NANOS = 50_000;

  /** A packet this often, or four in a round trip, keeps any workable ACK timeout from firing. */
  private static final long LONGEST_PAUSE_NANOS = 1_000_000;

  final RttEstimator path;

  private final QpContext qp;
  private CongestionChoice choice = new CongestionChoice(null, "");
  private CongestionControl.Flow flow = UNCONTROLLED;
  private long nextNotification;
  private boolean owesNotification;

  CongestionController(QpContext qp) {
    this.qp = qp;
    path = new RttEstimator(qp.engine().timers(), qp.peer().mtu());
    use(qp.engine().offer().whileAsking());
  }

  void use(CongestionChoice agreed) {
    CongestionChoice next = qp.peer().route().isDirect() ? DIRECT : agreed;
    CongestionControl algorithm = next.algorithm();
    if (!Objects.equals(algorithm, choice.algorithm())) {
      flow = algorithm == null ? UNCONTROLLED : algorithm.start(path);
    }
    choice = next;
    qp.peer()
        .route()
        .askFor(
            next.uses(CongestionControl.Signal.ECN), next.uses(CongestionControl.Signal.TELEMETRY));
  }

  CongestionChoice choice() {
    return choice;
  }

  CongestionControl.Flow flow() {
    return flow;
  }

  long bytesPerSecond() {
    long rate = flow.bytesPerSecond();
    if (rate == CongestionControl.UNLIMITED) {
      return rate;
    }
    long pause = Math.max(LONGEST_PAUSE_NANOS, path.leastRoundTripNanos() / 4);
    return Math.max(rate, Math.ceilDiv(1_000_000_000L * path.mtu(), pause));
  }

  int windowPackets() {
    long bytes = flow.windowBytes();
    return bytes == CongestionControl.UNLIMITED
        ? Integer.MAX_VALUE
        : Math.clamp(bytes / path.mtu(), 1, Integer.MAX_VALUE);
  }

  /** A CNP has come. Returns whether the algorithm heeds them. */
  boolean onNotification() {
    boolean heeded = choice.uses(CongestionControl.Signal.ECN);
    if (heeded) {
      flow.onNotification();
    }
    return heeded;
  }

  /** A packet was marked on its way here. Returns whether a CNP is now owed. */
  boolean onMark() {
    qp.engine().counters().increment(Counter.MARKED_PACKETS);
    if (path.nowNanos() >= nextNotification) {
      nextNotification = path.nowNanos() + NOTIFICATION_NANOS;
      owesNotification = true;
    }
    return owesNotification;
  }

  /** Sends the CNP that is owed. There must be room. */
  void transmit(OutboundBatch out) {
    if (owesNotification) {
      owesNotification = false;
      qp.peer().addNotification(out);
      qp.engine().counters().increment(Counter.CNPS_SENT);
    }
  }
}
