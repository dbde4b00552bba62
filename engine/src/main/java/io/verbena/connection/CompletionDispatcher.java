package io.verbena.connection;

import io.verbena.verbs.CompletionStatus;
import io.verbena.verbs.WorkCompletion;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;

/** Hands each completion of a connection to the operation that waits for it. */
final class CompletionDispatcher implements Consumer<WorkCompletion> {
  /** The ID of a liveness probe, for which nobody waits. */
  static final long PROBE = -1;

  final OperationSlots sends;
  final OperationSlots receives;
  final AtomicBoolean probing = new AtomicBoolean();

  private volatile CompletionStatus firstError = CompletionStatus.SUCCESS;

  CompletionDispatcher(int depth) {
    sends = new OperationSlots(depth);
    receives = new OperationSlots(depth);
  }

  @Override
  public void accept(WorkCompletion completion) {
    if (firstError == CompletionStatus.SUCCESS) {
      firstError = completion.status();
    }
    if (completion.id() == PROBE) {
      probing.set(false);
    } else {
      switch (completion.kind()) {
        case RECEIVE, RECEIVE_WRITE_WITH_IMMEDIATE -> receives.complete(completion);
        default -> sends.complete(completion);
      }
    }
  }

  /** What ended the connection. The operations that it flushed report this too. */
  CompletionStatus firstError() {
    return firstError;
  }
}
