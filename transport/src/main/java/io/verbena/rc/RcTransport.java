package io.verbena.rc;

import io.verbena.engine.Sender;
import io.verbena.link.Arrival;
import io.verbena.link.Outbound;
import io.verbena.qp.QpContext;
import io.verbena.qp.Transport;
import io.verbena.verbs.Counter;
import io.verbena.verbs.QueuePairType;
import org.jspecify.annotations.Nullable;

/**
 * One reliable connection, or one end of an XRC: joins its requester, completer and responder to
 * the engine.
 */
public final class RcTransport extends Sender implements Transport {
  private final QpContext qp;
  private final @Nullable Responder responder;
  private @Nullable Requester requester;
  private @Nullable Completer completer;
  private boolean responderGoesFirst;

  public RcTransport(QpContext qp) {
    this.qp = qp;
    this.responder =
        qp.parts().type() == QueuePairType.XRC_SEND ? null : new Responder(qp, this::wake);
  }

  private void wake() {
    qp.engine().schedule(this);
  }

  @Override
  public void startSending() {
    if (qp.parts().type() != QueuePairType.XRC_RECEIVE) {
      requester = new Requester(qp, this::wake);
      completer = new Completer(qp, requester);
    }
  }

  @Override
  public void reconfigure() {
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
  public void receive(Arrival arrival) {
    boolean response = arrival.packet().operation().kind().isResponse();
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
  protected boolean transmit(Outbound out) {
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
