package io.verbena.qp;

import static java.util.Objects.requireNonNull;

import io.verbena.memory.MemoryKeyTable;
import io.verbena.queue.SendWqe;
import io.verbena.verbs.CompletionStatus;
import io.verbena.verbs.SendRequest;

/** The send requests that put nothing on the wire: binding and invalidating windows. */
public final class WindowOperations {
  private WindowOperations() {}

  /** Runs the oldest request, and completes it. Returns whether it succeeded. */
  public static boolean run(QpContext qp, SendWqe wqe) {
    MemoryKeyTable regions = qp.engine().dma().regions();
    boolean bind = wqe.kind == SendRequest.Kind.BIND_WINDOW;
    String failure =
        bind
            ? regions.bind(qp.accessor(), requireNonNull(wqe.binding))
            : wqe.noOperation ? null : regions.invalidate(qp.accessor(), wqe.rkey);
    wqe.binding = null;
    if (failure == null) {
      qp.queues().completeSend(wqe);
    } else {
      qp.failSend(
          bind ? CompletionStatus.WINDOW_BIND_ERROR : CompletionStatus.LOCAL_PROTECTION_ERROR,
          "a %s failed: %s.".formatted(wqe.kind, failure));
    }
    return failure == null;
  }
}
