package io.verbena.rc;

import io.verbena.engine.Sender;
import io.verbena.link.Arrival;
import io.verbena.link.Outbound;
import io.verbena.qp.QpContext;
import io.verbena.qp.Transport;
import io.verbena.verbs.Counter;
import org.jspecify.annotations.Nullable;

/** One reliable connection: joins its requester, completer and responder to the engine. */
public final class RcTransport extends Sender implements Transport {
  private final QpContext qp;
  private final Responder responder;
  private @Nullable Requester requester;
  private @Nullable Completer completer;
  private boolean responderGoesFirst;

  public RcTransport(QpContext qp) {
    this.qp = qp;
    this.responder = new Responder(qp, this::wake);
  }

  private void wake() {
    qp.engine().schedule(this);
  }

  @Override
  public void startSending() {
    requester = new Requester(qp, this::wake);
    completer = new Completer(qp, requester);
  }

  @Override
  public void receive(Arrival arrival) {
    if (!arrival.packet().operation().kind().isResponse()) {
      responder.receive(arrival);
    } else if (completer != null) {
      completer.receive(arrival);
    } else {
      qp.engine().counters().increment(Counter.DROPPED_STALE_RESPONSE);
    }
  }

  @Override
  public void endOfRun() {
    responder.endOfRun();
    if (completer != null) {
      completer.endOfRun();
    }
  }

  @Override
  public void sendPosted() {
    responder.programAnswered();
    wake();
  }

  @Override
  public void receivePosted() {
    responder.receivePosted();
  }

  /**
   * Requests go first, so that the shorter ACK can end their train. If they leave no room, the
   * responder goes first next time.
   */
  @Override
  protected boolean transmit(Outbound out) {
    boolean more = responderGoesFirst && responder.transmit(out, true);
    int before = out.position();
    more |= requester != null && requester.transmit(out);
    responderGoesFirst = !responderGoesFirst && !out.hasRoom();
    return responder.transmit(out, out.position() != before) || more;
  }

  @Override
  public void stop() {
    responder.stop();
    if (requester != null) {
      requester.stop();
    }
    requester = null;
    completer = null;
  }
}
