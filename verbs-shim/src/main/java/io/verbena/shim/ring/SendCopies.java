package io.verbena.shim.ring;

import io.verbena.queue.EntryRing;
import io.verbena.queue.SendWqe;
import io.verbena.shim.program.HeapBudget;
import io.verbena.verbs.CompletionStatus;
import io.verbena.verbs.SendRequest;
import org.jspecify.annotations.Nullable;

/** The daemon's copies of the requests in a send queue, which its program's budget pays for. */
public final class SendCopies {
  /** A bound on one copy, without its list and its inline data. */
  private static final int COPY_BYTES = 512;

  private static final int ASSURED_COPIES = 4;

  /** No region has this key, since neither Verbena nor rxe gives out the index 0. */
  private static final int UCX_PLACEHOLDER_KEY = 0xFF;

  private final EntryRing<SendWqe> copies;
  private final HeapBudget.Account budget;
  private final int capacity;
  private final long copyBytes;

  /** How many entries of {@code copies} the budget has paid for. */
  private int paidFor;

  /** How many it has gone through since it was empty, which is when it starts over. */
  private int reached;

  public SendCopies(HeapBudget.Account budget, int capacity, int maxEntries, int maxInlineBytes) {
    this.budget = budget;
    this.capacity = capacity;
    copyBytes = COPY_BYTES + (long) maxEntries * SgeListReader.ENTRY_BYTES + maxInlineBytes;
    paidFor = Math.min(ASSURED_COPIES, capacity);
    budget.require(heapBytes());
    copies = new EntryRing<>(capacity, SendWqe::new);
  }

  private long heapBytes() {
    return (long) capacity * Integer.BYTES + paidFor * copyBytes;
  }

  /** Appends a copy for the caller to fill in. Null if there is no room, or no budget, for it. */
  public @Nullable SendWqe add() {
    reached = copies.size() == 0 ? 0 : reached;
    if (reached < capacity) {
      if (reached == paidFor && !budget.request(copyBytes)) {
        return null;
      }
      paidFor = Math.max(paidFor, ++reached);
    }
    return copies.free() == 0 ? null : copies.add();
  }

  public int size() {
    return copies.size();
  }

  public @Nullable SendWqe peek(int index) {
    return index < copies.size() ? copies.get(index) : null;
  }

  public void remove() {
    copies.remove();
  }

  public void close() {
    budget.giveBack(heapBytes());
  }

  /** Makes a copy an empty request that fails in its turn. */
  public static void spoil(SendWqe wqe, CompletionStatus status, String explanation) {
    wqe.kind = SendRequest.Kind.SEND;
    wqe.inlineBytes = 0;
    wqe.start(wqe.id());
    wqe.fail(status, explanation);
  }

  /**
   * UCX waits for its WRITEs to land by reading address 0, with a placeholder where the peer's card
   * has no key for that. The request goes as a READ of no bytes, whose key no responder checks, and
   * which is likewise answered only after those WRITEs.
   */
  public static boolean isUcxFlush(SendWqe read) {
    return read.rkey == UCX_PLACEHOLDER_KEY && read.remoteAddress == 0;
  }
}
