package io.verbena.shim.strict;

import io.verbena.qp.QpContext;
import io.verbena.queue.SendQueue;
import io.verbena.queue.SendWqe;
import io.verbena.resource.DeviceLimits;
import io.verbena.verbs.Limit;
import io.verbena.verbs.QueuePairState;
import io.verbena.verbs.QueuePairStatus;
import java.util.ArrayDeque;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** Follows which of a strict program's send requests are under way, and which have completed. */
public final class StrictQueuePair {
  private static final int MOST_REQUESTS = (int) (2 * DeviceLimits.of(Limit.WORK_REQUESTS));

  final QpContext context;
  private final StrictProgram program;
  private final @Nullable StrictCompletionQueue sendCompletions;

  /** The sequence numbers of the signalled requests that were last seen under way. */
  private final ArrayDeque<Long> signalled = new ArrayDeque<>();

  private long posted;

  /** The last signalled request that has completed, which frees the buffers of all before it. */
  private long completed = -1;

  StrictQueuePair(StrictProgram program, QpContext context) {
    this.program = program;
    this.context = context;
    sendCompletions = program.completionQueueOf(context.parts().sendCompletions());
  }

  /** Runs what copies new requests into the send queue, looks at them, and returns its result. */
  public boolean fetch(BooleanSupplier copyRequests) {
    synchronized (program) {
      catchUp();
      int before = underWay();
      int index = before;
      boolean result = copyRequests.getAsBoolean();
      SendQueue sends = context.parts().sends();
      for (SendWqe request = sends.peek(index); request != null; request = sends.peek(++index)) {
        onPosted(posted++, request);
      }
      if (index > before && sendCompletions != null && program.isChecking()) {
        sendCompletions.checkSize(0, "ibv_post_send", context.number());
      }
      return result;
    }
  }

  private void onPosted(long sequence, SendWqe request) {
    if (request.signalled || context.parts().signalAll()) {
      signalled.addLast(sequence);
    }
    program.countEvent();
    if (isSending() && !request.isLocal()) {
      program.report.noteTraffic();
      for (int entry = 0; entry < request.entries() && !request.needsResponse(); entry++) {
        if (program.watchesBuffersOf(request.key(entry))) {
          program.buffers.add(this, sequence, request, entry);
        }
      }
    }
  }

  private int underWay() {
    int low = 0;
    for (int high = MOST_REQUESTS; low < high; ) {
      int middle = (low + high) >>> 1;
      if (context.parts().sends().peek(middle) == null) {
        high = middle;
      } else {
        low = middle + 1;
      }
    }
    return low;
  }

  private void catchUp() {
    long retired = signalled.isEmpty() ? 0 : posted - underWay();
    while (!signalled.isEmpty() && signalled.getFirst() < retired) {
      completed = signalled.removeFirst();
    }
  }

  /** How many completions its send queue still owes to a queue. */
  int signalledFor(StrictCompletionQueue queue) {
    catchUp();
    return queue.equals(sendCompletions) ? signalled.size() : 0;
  }

  boolean hasCompleted(long sequence, StrictCompletionQueue queue) {
    catchUp();
    return queue.equals(sendCompletions) && sequence <= completed;
  }

  boolean isSending() {
    return context.state() == QueuePairState.RTS || context.state() == QueuePairState.SQD;
  }

  boolean isReceiving() {
    return isSending()
        || context.state() == QueuePairState.RTR
        || context.state() == QueuePairState.SQE;
  }

  boolean expectsResponseAt(long address) {
    SendQueue sends = context.parts().sends();
    int index = 0;
    for (SendWqe request = sends.peek(0); request != null; request = sends.peek(++index)) {
      for (int entry = 0; request.needsResponse() && entry < request.entries(); entry++) {
        if (Long.compareUnsigned(address - request.address(entry), request.length(entry)) < 0) {
          return true;
        }
      }
    }
    return false;
  }

  String peer() {
    QueuePairStatus status = context.status();
    return "QP 0x%06x at %s to %s".formatted(status.peerNumber(), status.peerAddress(), this);
  }

  /** The program has changed its state. Requests that were flushed or dropped hold no buffer. */
  public void onModified() {
    synchronized (program) {
      if (!isSending()) {
        program.buffers.forget(this);
      }
    }
  }

  @Override
  public String toString() {
    return context.toString();
  }
}
