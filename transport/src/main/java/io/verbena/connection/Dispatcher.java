package io.verbena.connection;

import io.verbena.verbs.CompletionStatus;
import io.verbena.verbs.WorkCompletion;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;

/** Hands each completion of a connection to the operation that waits for it. */
final class Dispatcher implements Consumer<WorkCompletion> {
  /** The ID of a liveness probe, for which nobody waits. */
  static final long PROBE = -1;

  final Slots sends;
  final Slots receives;
  final AtomicBoolean probing = new AtomicBoolean();

  private volatile CompletionStatus firstError = CompletionStatus.SUCCESS;

  Dispatcher(int depth) {
    sends = new Slots(depth);
    receives = new Slots(depth);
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
