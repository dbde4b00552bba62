package io.verbena.qp;

import static java.util.Objects.requireNonNull;

import io.verbena.engine.Engine;
import io.verbena.link.InboundPacket;
import io.verbena.packet.header.AethSyndrome;
import io.verbena.queue.CompletionSink;
import io.verbena.queue.Cqe;
import io.verbena.queue.SendQueue;
import io.verbena.queue.SendWqe;
import io.verbena.queue.UnpolledSlots;
import io.verbena.queue.Wqe;
import io.verbena.resource.DeviceLimits;
import io.verbena.timer.Timers;
import io.verbena.verbs.CompletionStatus;
import io.verbena.verbs.Limit;
import io.verbena.verbs.QueuePairType;
import io.verbena.verbs.Tap;
import io.verbena.verbs.WorkCompletion;
import org.jspecify.annotations.Nullable;

/** A queue pair's work requests: the receive in use, and how each request ends. */
public final class WorkQueues {
  /** More than a queue holds. Another process could refill its own as fast as it is emptied. */
  private static final long MOST_RECEIVES = DeviceLimits.of(Limit.WORK_REQUESTS) + 2;

  private final QpContext.Parts parts;
  private final int number;
  private final Engine engine;
  private final Timers timers;
  private final Runnable onOverrun;
  private final Cqe cqe = new Cqe();
  private final Wqe receive = new Wqe();

  /** Changes with each message on an XRC queue pair, and never on another. */
  private ReceiveTarget receiveTarget;

  private boolean receiveInUse;

  WorkQueues(QpContext.Parts parts, int number, Engine engine, Runnable onOverrun) {
    this.parts = parts;
    this.number = number;
    this.engine = engine;
    this.timers = engine.timers();
    this.onOverrun = onOverrun;
    this.receiveTarget = parts.receiveTarget();
  }

  public SendQueue sends() {
    return parts.sends();
  }

  public ReceiveTarget receiveTarget() {
    return receiveTarget;
  }

  /** Delivers to another shared queue from now on. No message may be in progress. */
  public void deliverTo(ReceiveTarget other) {
    receiveTarget = other;
  }

  /** The receives to advertise in an ACK. */
  public int credits() {
    return parts.type() == QueuePairType.RC
        ? receiveTarget.receives().credits()
        : AethSyndrome.NO_CREDITS;
  }

  /** The oldest send request has succeeded. */
  public void completeSend(SendWqe wqe) {
    // A program in another process may reuse the place as soon as it sees the completion.
    Cqe done = wqe.signalled || parts.signalAll() ? startSend(wqe, wqe.length()) : null;
    parts.sends().retire();
    if (done != null) {
      push(parts.sendCompletions(), done);
    }
  }

  /** The receive of the message in progress, or else the next; null if none is posted. */
  public @Nullable Wqe takeReceive() {
    receiveInUse = receiveInUse || receiveTarget.receives().take(receive);
    return receiveInUse ? receive : null;
  }

  boolean hasReceiveInUse() {
    return receiveInUse;
  }

  /** The receive in use has its whole message, which ended with {@code last}. */
  public void completeReceive(WorkCompletion.Kind kind, long length, InboundPacket last) {
    receiveInUse = false;
    push(receiveTarget.completions(), startReceive(kind, length).withEndOf(last));
  }

  /** Fails the oldest send request, signalled or not. */
  void failSend(CompletionStatus status, String why) {
    SendWqe wqe = requireNonNull(parts.sends().peek(0));
    startSend(wqe, 0).withStatus(status, why);
    parts.sends().retire();
    deliver(parts.sendCompletions(), cqe);
  }

  /** Fails the receive in use. */
  void failReceive(CompletionStatus status, String why) {
    receiveInUse = false;
    deliver(
        receiveTarget.completions(),
        startReceive(WorkCompletion.Kind.RECEIVE, 0).withStatus(status, why));
  }

  void flushSends(String why) {
    while (parts.sends().peek(0) != null) {
      failSend(CompletionStatus.FLUSHED, why);
    }
  }

  /** What is still in a shared queue stays there, for the other queue pairs. */
  void flushReceives(String why) {
    for (long left = MOST_RECEIVES; left > 0 && (receiveInUse || skipOwnReceive()); left--) {
      failReceive(CompletionStatus.FLUSHED, why);
    }
  }

  private boolean skipOwnReceive() {
    return !receiveTarget.shared() && receiveTarget.receives().skip(receive);
  }

  /** Drops all work, with no completion. */
  void discard() {
    while (parts.sends().peek(0) != null) {
      parts.sends().retire();
    }
    parts.sends().unpolled().forget();
    if (receiveTarget.shared() && receiveInUse) {
      startReceive(WorkCompletion.Kind.RECEIVE, 0).release();
    }
    long left = MOST_RECEIVES;
    do {
      receiveInUse = false;
    } while (--left > 0 && skipOwnReceive());
    if (!receiveTarget.shared()) {
      receiveTarget.receives().unpolled().forget();
    }
    receiveTarget = parts.receiveTarget();
  }

  private Cqe startSend(SendWqe wqe, long length) {
    UnpolledSlots unpolled = parts.sends().unpolled();
    unpolled.hold();
    return cqe.set(wqe.id(), wqe.completionKind(), length, number, timers.now())
        .withSentImmediate(wqe.hasImmediate())
        .holding(unpolled);
  }

  private Cqe startReceive(WorkCompletion.Kind kind, long length) {
    return cqe.set(receive.id(), kind, length, number, timers.now())
        .holding(receiveTarget.receives().unpolled());
  }

  private void push(CompletionSink sink, Cqe completion) {
    if (!deliver(sink, completion)) {
      onOverrun.run();
    }
  }

  private boolean deliver(CompletionSink sink, Cqe completion) {
    Tap tap = engine.tap();
    if (tap != null) {
      tap.completed(completion);
    }
    return sink.push(completion);
  }
}
