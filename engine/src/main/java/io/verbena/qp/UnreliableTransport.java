package io.verbena.qp;

import io.verbena.engine.PacketSender;
import io.verbena.engine.QueuePairFaults;
import io.verbena.link.HostQueues;
import io.verbena.link.OutboundBatch;
import io.verbena.link.Route;
import io.verbena.packet.header.Psn;
import io.verbena.queue.SendWqe;
import io.verbena.verbs.Attribute;
import io.verbena.verbs.CompletionStatus;
import io.verbena.verbs.QueuePairState;
import java.util.OptionalInt;
import org.jspecify.annotations.Nullable;

/** What UC and UD share: a request is complete as soon as its last packet is written. */
public abstract class UnreliableTransport extends PacketSender implements QpTransport {
  /** The packets of one turn on the link. */
  private static final int TURN = 64;

  protected final QpContext qp;

  /** The next PSN, counted without wrapping. */
  private long psn;

  private boolean started;
  private boolean stopped;
  private boolean paging;
  private final Runnable wake = this::sendPosted;

  protected UnreliableTransport(QpContext qp) {
    this.qp = qp;
  }

  /** Where a request that has been admitted goes. */
  protected abstract Route routeOf(SendWqe wqe);

  /** The packets that a request takes. It may mark the request as failed. */
  protected abstract int admit(SendWqe wqe);

  /**
   * Writes up to {@code most} packets from {@code psn} on, as {@link MessageSegmenter#write} does.
   */
  protected abstract int write(OutboundBatch out, SendWqe wqe, long psn, int most);

  @Override
  public final void startSending() {
    psn = qp.attributes().get(Attribute.SQ_PSN);
  }

  @Override
  public final void sendPosted() {
    qp.engine().schedule(this);
  }

  @Override
  public final OptionalInt nextSendPsn() {
    return OptionalInt.of((int) psn & Psn.MASK);
  }

  @Override
  public final boolean isSending() {
    return started;
  }

  @Override
  protected final boolean transmit(OutboundBatch out) {
    long end = psn + TURN;
    for (SendWqe wqe = next(); wqe != null; wqe = next()) {
      if (psn == end || !out.hasRoom()) {
        return true;
      }
      if (wqe.isLocal()) {
        WindowOperations.run(qp, wqe);
      } else if (!send(out, wqe, (int) (end - psn))) {
        return false;
      }
    }
    return false;
  }

  private @Nullable SendWqe next() {
    boolean may = !stopped && !paging && (started || qp.state() == QueuePairState.RTS);
    return may ? qp.queues().sends().peek(0) : null;
  }

  /** Returns false if the request has to wait for the link. */
  private boolean send(OutboundBatch out, SendWqe wqe, int most) {
    if (!started) {
      MessageSegmenter.check(qp, wqe);
      wqe.firstPsn = psn;
      wqe.endPsn = psn + admit(wqe);
      started = true;
    }
    if (wqe.status == CompletionStatus.SUCCESS) {
      HostQueues host = qp.engine().hostQueues();
      Route route = routeOf(wqe);
      int room = host.room(route, qp.port().mtuOf(route.gidIndex()));
      if (room == 0) {
        host.await(route, wake);
        return false;
      }
      int start = out.position();
      int written = write(out, wqe, psn, (int) Math.min(Math.min(most, room), wqe.endPsn - psn));
      host.add(route, out.position() - start);
      psn += written;
      if (written == 0 && wqe.status == CompletionStatus.SUCCESS) {
        paging = true;
        qp.engine().dma().whenPresent(this::onPresent);
      }
    }
    if (wqe.status != CompletionStatus.SUCCESS) {
      started = false;
      qp.failSend(wqe.status, wqe.explanation);
    } else if (psn == wqe.endPsn) {
      started = false;
      qp.queues().completeSend(wqe);
      qp.checkDrained();
    }
    return true;
  }

  private void onPresent() {
    paging = false;
    sendPosted();
  }

  @Override
  public final void stop() {
    qp.engine().dma().commit(); // Nothing may stay queued for memory that the program gets back.
    stopped = true;
  }

  @Override
  protected final boolean contain(Throwable fault) {
    return qp.contain(fault);
  }

  @Override
  protected final @Nullable QueuePairFaults faults() {
    return qp.receiver().faults();
  }
}
