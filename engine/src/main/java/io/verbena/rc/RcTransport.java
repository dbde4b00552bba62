package io.verbena.rc;

import io.verbena.engine.PacketSender;
import io.verbena.link.InboundPacket;
import io.verbena.link.OutboundBatch;
import io.verbena.packet.header.Operation;
import io.verbena.qp.AgreedExtensions;
import io.verbena.qp.QpContext;
import io.verbena.qp.QpTransport;
import io.verbena.verbs.CongestionStatus;
import io.verbena.verbs.Counter;
import io.verbena.verbs.Extension;
import io.verbena.verbs.QueuePairType;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * One reliable connection, or one end of an XRC: joins its requester, completer and responder to
 * the engine.
 */
public final class RcTransport extends PacketSender implements QpTransport {
  private final QpContext qp;
  private final CongestionController throttle;
  private final @Nullable Responder responder;
  private @Nullable Requester requester;
  private @Nullable Completer completer;
  private boolean responderGoesFirst;

  public RcTransport(QpContext qp) {
    this.qp = qp;
    this.throttle = new CongestionController(qp);
    this.responder =
        qp.parts().type() == QueuePairType.XRC_SEND
            ? null
            : new Responder(qp, throttle, this::wake);
  }

  private void wake() {
    qp.engine().schedule(this);
  }

  @Override
  public void startSending() {
    if (qp.parts().type() != QueuePairType.XRC_RECEIVE) {
      requester = new Requester(qp, throttle, this::wake);
      completer = new Completer(qp, requester);
    }
  }

  @Override
  public void agreed(AgreedExtensions agreement) {
    throttle.path.onHandshake(agreement.roundTripNanos());
    throttle.use(agreement.congestion());
    qp.engine().counters().increment(agreement.congestion().counter());
    if (requester != null) {
      requester.recovery.agreed(agreement);
    }
    if (responder != null && agreement.extensions().contains(Extension.SELECTIVE_REPEAT)) {
      responder.beSelective();
    }
  }

  @Override
  public long retransmittedPackets() {
    return (requester == null ? 0 : requester.retransmitted())
        + (responder == null ? 0 : responder.retransmitted());
  }

  @Override
  public CongestionStatus congestion() {
    return new CongestionStatus(
        throttle.choice().name(),
        throttle.choice().reason(),
        requester != null && requester.recovery.isSelective(),
        Duration.ofNanos(throttle.path.smoothedRoundTripNanos()),
        throttle.bytesPerSecond(),
        requester == null ? 0 : requester.recovery.limit());
  }

  @Override
  public void reconfigure() {
    throttle.path.forget();
    throttle.use(throttle.choice());
    if (requester != null) {
      requester.reconfigure();
    }
    if (responder != null) {
      responder.reconfigure();
    }
  }

  @Override
  public boolean isSending() {
    return requester != null && requester.isSending();
  }

  @Override
  public void receive(InboundPacket arrival) {
    boolean response = arrival.packet().operation().kind().isResponse();
    if (arrival.metCongestion() || arrival.telemetry().isStamped()) {
      onSignals(arrival);
    }
    if (!response && responder != null) {
      responder.receive(arrival);
    } else if (response && completer != null) {
      completer.receive(arrival);
    } else {
      qp.engine()
          .counters()
          .increment(response ? Counter.DROPPED_STALE_RESPONSE : Counter.DROPPED_WRONG_SERVICE);
    }
  }

  /** Only packets with data count: slowing down an ACK's sender would relieve nothing. */
  private void onSignals(InboundPacket arrival) {
    Operation.Kind kind = arrival.packet().operation().kind();
    boolean data = kind.carriesPayload() && kind != Operation.Kind.REPORT;
    if (data && arrival.metCongestion() && throttle.onMark()) {
      wake();
    }
    if (kind == Operation.Kind.READ_RESPONSE) {
      throttle.path.stamp.copyOf(arrival.telemetry());
    } else if (kind == Operation.Kind.READ && arrival.telemetry().isStamped()) {
      // The asker needs the responses stamped, even by a queue pair that has agreed on nothing.
      qp.peer().route().askFor(false, true);
    }
  }

  @Override
  public boolean notified() {
    return throttle.onNotification();
  }

  @Override
  public void endOfRun() {
    if (responder != null) {
      responder.endOfRun();
    }
    if (completer != null) {
      completer.endOfRun();
    }
  }

  @Override
  public void sendPosted() {
    if (responder != null) {
      responder.programAnswered();
    }
    wake();
  }

  @Override
  public void receivePosted() {
    if (responder != null) {
      responder.receivePosted();
    }
  }

  /**
   * Requests go first, so that the shorter ACK can end their train. If they leave no room, the
   * responder goes first next time.
   */
  @Override
  protected boolean transmit(OutboundBatch out) {
    throttle.transmit(out);
    if (responder == null) {
      return requester != null && requester.transmit(out);
    }
    boolean more = responderGoesFirst && responder.transmit(out, true);
    int before = out.position();
    more |= requester != null && requester.transmit(out);
    responderGoesFirst = !responderGoesFirst && !out.hasRoom();
    return responder.transmit(out, out.position() != before) || more;
  }

  @Override
  public void stop() {
    if (responder != null) {
      responder.stop();
    }
    if (requester != null) {
      requester.stop();
    }
    requester = null;
    completer = null;
  }
}
