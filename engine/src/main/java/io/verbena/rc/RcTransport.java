package io.verbena.rc;

import io.verbena.engine.PacketSender;
import io.verbena.engine.QueuePairFaults;
import io.verbena.link.InboundPacket;
import io.verbena.link.OutboundBatch;
import io.verbena.packet.header.Operation;
import io.verbena.packet.header.Psn;
import io.verbena.qp.AgreedExtensions;
import io.verbena.qp.QpContext;
import io.verbena.qp.QpTransport;
import io.verbena.verbs.CongestionStatus;
import io.verbena.verbs.Counter;
import io.verbena.verbs.Extension;
import io.verbena.verbs.QueuePairType;
import java.time.Duration;
import java.util.OptionalInt;
import org.jspecify.annotations.Nullable;

/**
 * One reliable connection, or one end of an XRC: joins its requester, completer and responder to
 * the engine.
 */
public final class RcTransport extends PacketSender implements QpTransport {
  private final QpContext qp;
  private final CongestionController congestion;
  private final @Nullable Responder responder;
  private @Nullable Requester requester;
  private @Nullable Completer completer;
  private boolean responderGoesFirst;

  public RcTransport(QpContext qp) {
    this.qp = qp;
    this.congestion = new CongestionController(qp);
    this.responder =
        qp.parts().type() == QueuePairType.XRC_SEND
            ? null
            : new Responder(qp, congestion, this::wake);
  }

  private void wake() {
    qp.engine().schedule(this);
  }

  @Override
  public void startSending() {
    if (qp.parts().type() != QueuePairType.XRC_RECEIVE) {
      requester = new Requester(qp, congestion, this::wake);
      completer = new Completer(qp, requester);
    }
  }

  @Override
  public void agreed(AgreedExtensions agreement) {
    congestion.path.onHandshake(agreement.roundTripNanos());
    congestion.use(agreement.congestion());
    qp.engine().counters().increment(agreement.congestion().counter());
    if (requester != null) {
      requester.lossDetector.agreed(agreement);
    }
    if (responder != null && agreement.extensions().contains(Extension.SELECTIVE_REPEAT)) {
      responder.enableSelectiveRepeat();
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
        congestion.choice().name(),
        congestion.choice().reason(),
        requester != null && requester.lossDetector.isSelective(),
        Duration.ofNanos(congestion.path.smoothedRoundTripNanos()),
        congestion.bytesPerSecond(),
        requester == null ? 0 : requester.lossDetector.limit());
  }

  @Override
  public void reconfigure() {
    congestion.path.forget();
    congestion.use(congestion.choice());
    if (requester != null) {
      requester.reconfigure();
    }
    if (responder != null) {
      responder.reconfigure();
    }
  }

  @Override
  public OptionalInt nextSendPsn() {
    return requester == null
        ? OptionalInt.empty()
        : OptionalInt.of((int) requester.high() & Psn.MASK);
  }

  @Override
  public OptionalInt expectedPsn() {
    return responder == null ? OptionalInt.empty() : OptionalInt.of(responder.expectedPsn());
  }

  @Override
  public boolean isSending() {
    return requester != null && requester.isSending();
  }

  @Override
  public void receive(InboundPacket inbound) {
    boolean response = inbound.packet().operation().kind().isResponse();
    if (inbound.metCongestion() || inbound.telemetry().isStamped()) {
      onSignals(inbound);
    }
    if (!response && responder != null) {
      responder.receive(inbound);
    } else if (response && completer != null) {
      completer.receive(inbound);
    } else {
      qp.engine()
          .counters()
          .increment(response ? Counter.DROPPED_STALE_RESPONSE : Counter.DROPPED_WRONG_SERVICE);
    }
  }

  @Override
  public int receiveRun(InboundPacket inbound, int count, int stride) {
    if (inbound.metCongestion() || inbound.telemetry().isStamped()) {
      return 0;
    }
    if (inbound.packet().operation().kind().isResponse()) {
      return completer == null ? 0 : completer.receiveRun(inbound, count, stride);
    }
    return responder == null ? 0 : responder.receiveRun(inbound, count, stride);
  }

  /** Only packets with data count: slowing down an ACK's sender would relieve nothing. */
  private void onSignals(InboundPacket inbound) {
    Operation.Kind kind = inbound.packet().operation().kind();
    boolean data = kind.carriesPayload() && kind != Operation.Kind.REPORT;
    if (data && inbound.metCongestion() && congestion.onMark()) {
      wake();
    }
    if (kind == Operation.Kind.READ_RESPONSE) {
      congestion.path.stamp.copyOf(inbound.telemetry());
    } else if (kind == Operation.Kind.READ && inbound.telemetry().isStamped()) {
      // The asker needs the responses stamped, even by a queue pair that has agreed on nothing.
      qp.peer().route().askFor(false, true);
    }
  }

  @Override
  public boolean notified() {
    return congestion.onNotification();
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
    if (qp.mayLowerMtu()) {
      return false;
    }
    congestion.transmit(out);
    if (responder == null) {
      return requester != null && requester.transmit(out);
    }
    boolean more =
        (responderGoesFirst || responder.ackPrecedesReply()) && responder.transmit(out, true);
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

  @Override
  protected boolean contain(Throwable fault) {
    return qp.contain(fault);
  }

  @Override
  protected @Nullable QueuePairFaults faults() {
    return qp.receiver().faults();
  }
}
