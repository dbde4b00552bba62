package io.verbena.shim.strict;

import io.verbena.qp.ReceiveTarget;
import io.verbena.queue.CompletionSink;
import io.verbena.queue.ReceiveQueue;
import io.verbena.verbs.CompletionStatus;
import io.verbena.verbs.WorkCompletion;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.Set;
import java.util.function.IntSupplier;

/**
 * Checks that a completion queue could take all that is posted, were its program to stop polling.
 * The depths of the work queues do not count: UCX and others share a small queue among deep ones,
 * and keep count of what they post.
 */
public final class StrictCompletionQueue {
  final Set<StrictQueuePair> users = new LinkedHashSet<>();
  private final StrictProgram program;
  private final CompletionSink queue;
  private final int handle;
  private final IntSupplier unpolled;

  private final boolean ignoresOverrun;
  private int entries;
  private boolean extended;
  private boolean heardFromPeer;

  StrictCompletionQueue(
      StrictProgram program,
      CompletionSink queue,
      int handle,
      IntSupplier unpolled,
      boolean ignoresOverrun) {
    this.program = program;
    this.queue = queue;
    this.handle = handle;
    this.unpolled = unpolled;

    this.ignoresOverrun = ignoresOverrun;
  }

  /** Sets the size that the program asked for. That is all it is told it has, and is held to. */
  public void setEntries(int asked) {
    synchronized (program) {
      entries = asked;
    }
  }

  /** The program polls the queue with ibv_start_poll. */
  public void markExtended() {
    synchronized (program) {
      extended = true;
    }
  }

  /** A completion is about to be added. */
  public void onCompletion(WorkCompletion completion) {
    synchronized (program) {
      boolean received =
          completion.kind() == WorkCompletion.Kind.RECEIVE
              || completion.kind() == WorkCompletion.Kind.RECEIVE_WRITE_WITH_IMMEDIATE;
      heardFromPeer |=
          completion.kind() != WorkCompletion.Kind.SEND
              && completion.kind() != WorkCompletion.Kind.WRITE;
      if (received && completion.status() == CompletionStatus.SUCCESS) {
        program.report.noteTraffic();
        program.countEvent();
      }
      if (program.isChecking() || unpolled.getAsInt() >= entries) {
        checkSize(1, received ? "ibv_post_recv" : "ibv_post_send", completion.queuePairNumber());
      }
    }
  }

  /** The library has taken completions, which the program has yet to see. */
  public void onPolled() {
    synchronized (program) {
      program.buffers.settle(this, heardFromPeer);
      heardFromPeer = false;
    }
  }

  void checkSize(int arriving, String verb, int queuePair) {
    int receives = postedReceives();
    int sends = users.stream().mapToInt(user -> user.signalledFor(this)).sum();
    // This is read last, since a program polls a receive's completion and then posts it again.
    // Until ibv_end_poll, the completions that a program has taken are still in the ring.
    int waiting = (extended ? 0 : unpolled.getAsInt()) + arriving;
    if (!ignoresOverrun && receives + sends + waiting > entries) {
      program.report.add(
          StrictCheck.CQ,
          this,
          () ->
              "%s on QP 0x%06x: %s is too small for %d posted receives, %d signalled sends and %d completions not yet polled. Give ibv_create_cq room for all that can be posted at once."
                  .formatted(verb, queuePair, this, receives, sends, waiting));
    }
  }

  private int postedReceives() {
    Set<ReceiveQueue> queues = new HashSet<>();
    int posted = 0;
    for (StrictQueuePair user : users) {
      ReceiveTarget target = user.context.parts().receiveTarget();
      if (user.isReceiving()
          && queue.equals(target.completions())
          && queues.add(target.receives())
          && (!target.shared() || program.completesOnlyTo(target.receives(), queue))) {
        posted += target.receives().size();
      }
    }
    return posted;
  }

  @Override
  public String toString() {
    return "CQ %d (cqe %d)".formatted(handle, entries);
  }
}
