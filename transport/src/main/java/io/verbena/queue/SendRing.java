package io.verbena.queue;

import io.verbena.engine.Refusal;
import io.verbena.verbs.SendRequest;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/** A Java program's send queue. */
public final class SendRing implements SendQueue {
  private final Ring<SendWqe> ring;
  private final int maxEntries;
  private final int maxInlineBytes;

  public SendRing(int depth, int maxEntries, int maxInlineBytes) {
    this.ring = new Ring<>(depth, SendWqe::new);
    this.maxEntries = maxEntries;
    this.maxInlineBytes = maxInlineBytes;
  }

  /** Checks and copies the request that is {@code index} in a list, without yet posting it. */
  public void stage(int index, SendRequest request) {
    if (index >= ring.free()) {
      throw Refusal.exhausted(
          "the send queue is full: %d of its %d requests are outstanding. Poll for completions first, or raise sendDepth."
              .formatted(ring.size(), ring.capacity()));
    }
    MemorySegment inline = request.inline();
    if (inline == null && request.entries() > maxEntries) {
      throw Refusal.invalid(
          "the request has %d entries, and maxSendEntries is %d. Raise it, or use fewer."
              .formatted(request.entries(), maxEntries));
    }
    if (inline != null && inline.byteSize() > maxInlineBytes) {
      throw Refusal.invalid(
          "the request has %d bytes inline, and maxInlineBytes is %d. Raise it, or use a region."
              .formatted(inline.byteSize(), maxInlineBytes));
    }
    SendWqe wqe = ring.get(ring.size() + index);
    wqe.set(request, maxInlineBytes);
    if (wqe.inline && wqe.needsResponse()) {
      throw Refusal.invalid(wqe.kind + " cannot be inline. Give it a scatter list.");
    }
    if (wqe.isAtomic() && wqe.length() != Long.BYTES) {
      throw Refusal.invalid(
          "%s has a list of %d bytes. Give it 8, for the old value."
              .formatted(wqe.kind, wqe.length()));
    }
  }

  /** Posts the first {@code count} staged requests. */
  public void publish(int count) {
    ring.publish(count);
  }

  @Override
  public @Nullable SendWqe peek(int index) {
    return index < ring.size() ? ring.get(index) : null;
  }

  @Override
  public void retire() {
    ring.remove();
  }
}
