package io.verbena.queue;

import io.verbena.spi.VerbsErrors;
import io.verbena.verbs.QueuePairState;
import io.verbena.verbs.QueuePairType;
import io.verbena.verbs.SendRequest;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/** A Java program's send queue. */
public final class HeapSendQueue implements SendQueue {
  private final EntryRing<SendWqe> ring;
  private final UnpolledSlots unpolled = new UnpolledSlots();
  private final int maxEntries;
  private final int maxInlineBytes;

  public HeapSendQueue(int depth, int maxEntries, int maxInlineBytes) {
    this.ring = new EntryRing<>(depth, SendWqe::new);
    this.maxEntries = maxEntries;
    this.maxInlineBytes = maxInlineBytes;
  }

  /** Refuses a kind of request that a type of queue pair does not have, or not yet. */
  public static void checkTakes(QueuePairType type, QueuePairState state, SendRequest.Kind kind) {
    if (!SendWqe.isOffered(type, kind)) {
      throw VerbsErrors.invalid(
          "its kind is %s, which %s does not have. Use an RC queue pair.".formatted(kind, type));
    }
    if (state == QueuePairState.RESET
        || state == QueuePairState.INIT
        || state == QueuePairState.RTR) {
      throw VerbsErrors.invalid(
          "it is in %s. Connect it, or move it to RTS, first.".formatted(state));
    }
  }

  /** Checks and copies the request that is {@code index} in a list, without yet posting it. */
  public SendWqe stage(int index, SendRequest request) {
    if (index >= ring.free() - unpolled.count()) {
      throw VerbsErrors.exhausted(
          "the send queue is full: %d of its %d requests are outstanding. Poll for completions first, or raise sendDepth."
              .formatted(ring.size() + unpolled.count(), ring.capacity()));
    }
    MemorySegment inline = request.inline();
    if (inline == null && request.entries() > maxEntries) {
      throw VerbsErrors.invalid(
          "the request has %d entries, and maxSendEntries is %d. Raise it, or use fewer."
              .formatted(request.entries(), maxEntries));
    }
    if (inline != null && inline.byteSize() > maxInlineBytes) {
      throw VerbsErrors.invalid(
          "the request has %d bytes inline, and maxInlineBytes is %d. Raise it, or use a region."
              .formatted(inline.byteSize(), maxInlineBytes));
    }
    SendWqe wqe = ring.get(ring.size() + index);
    wqe.set(request, maxInlineBytes);
    if (wqe.inlineBytes > 0 && wqe.needsResponse()) {
      throw VerbsErrors.invalid(wqe.kind + " cannot be inline. Give it a scatter list.");
    }
    if (wqe.isAtomic()) {
      checkAtomic(wqe);
    }
    if (wqe.kind == SendRequest.Kind.FLUSH && wqe.swapOrAdd >>> 32 != 0) {
      throw VerbsErrors.invalid(
          "FLUSH has length " + wqe.swapOrAdd + ". Use 0 to 2^32 - 1, or flushRegion.");
    }
    return wqe;
  }

  /** A standard atomic's alignment is for the peer to refuse; a narrow one's never reaches it. */
  private static void checkAtomic(SendWqe wqe) {
    if (wqe.width > Long.BYTES || Integer.bitCount(wqe.width) != 1 || wqe.width < 0) {
      throw VerbsErrors.invalid(
          "%s has width %d. Use 1, 2, 4 or 8.".formatted(wqe.kind, wqe.width));
    }
    if (wqe.length() != wqe.width) {
      throw VerbsErrors.invalid(
          "%s has a list of %d bytes. Give it %d, for the old value."
              .formatted(wqe.kind, wqe.length(), wqe.width));
    }
    if (wqe.isMasked() && (wqe.remoteAddress & (wqe.width - 1)) != 0) {
      throw VerbsErrors.invalid(
          "%s has remote address 0x%x. Use a multiple of its width, %d."
              .formatted(wqe.kind, wqe.remoteAddress, wqe.width));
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

  @Override
  public UnpolledSlots unpolled() {
    return unpolled;
  }
}
