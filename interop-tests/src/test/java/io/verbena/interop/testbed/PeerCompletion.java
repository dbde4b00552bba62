package io.verbena.interop.testbed;

import io.verbena.interop.peer.PeerMessage;
import io.verbena.verbs.CompletionStatus;
import io.verbena.verbs.WorkCompletion;
import java.util.OptionalInt;

/** A work completion of either peer. A failed one has only its ID and status. */
public record PeerCompletion(PeerMessage fields) {
  public long id() {
    return fields.number("id");
  }

  public CompletionStatus status() {
    return CompletionStatus.valueOf(fields.text("status"));
  }

  public WorkCompletion.Kind kind() {
    return WorkCompletion.Kind.valueOf(fields.text("kind"));
  }

  public int length() {
    return fields.integer("length");
  }

  public int queuePairNumber() {
    return fields.integer("qpn");
  }

  public int sourceQueuePairNumber() {
    return fields.integer("source_qpn");
  }

  public OptionalInt immediate() {
    return optional("immediate");
  }

  public OptionalInt invalidatedKey() {
    return optional("invalidated");
  }

  private OptionalInt optional(String key) {
    return fields.has(key) ? OptionalInt.of(fields.integer(key)) : OptionalInt.empty();
  }
}
