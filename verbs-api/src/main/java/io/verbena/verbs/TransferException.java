package io.verbena.verbs;

import java.io.IOException;

/** An operation of a {@link Connection} failed, and the connection with it. */
public final class TransferException extends IOException {
  private final CompletionStatus status;

  public TransferException(CompletionStatus status, String message) {
    super(message);
    this.status = status;
  }

  public CompletionStatus status() {
    return status;
  }
}
