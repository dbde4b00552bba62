package io.verbena.shim.ring;

import io.verbena.queue.Ring;
import io.verbena.queue.SendQueue;
import io.verbena.queue.SendWqe;
import io.verbena.queue.Unpolled;
import io.verbena.shim.abi.Values;
import io.verbena.shim.os.Refused;
import io.verbena.verbs.QueuePairType;
import org.jspecify.annotations.Nullable;

/** A send queue. The engine works on copies, and a slot is freed when its request completes. */
public final class SendRing implements SendQueue {
  /** A bound on one copy, without its list and its inline data. */
  private static final int COPY_BYTES = 512;

  private static final int ASSURED_COPIES = 4;

  private final SharedRing ring;
  private final Ring<SendWqe> copies;
  private final SendReader reader;
  private final CopyBudget budget;
  private final Unpolled unpolled = new Unpolled();

  /** How many entries of {@code copies} the budget has paid for. */
  private int paidFor;

  /** How many it has gone through since it was empty, which is when it starts over. */
  private int reached;

  public SendRing(
      SharedFile file,
      CopyBudget budget,
      QueuePairType type,
      int depth,
      int entries,
      int inlineBytes,
      SendReader.Names names) {
    ring =
        new SharedRing(
            file,
            false,
            depth,
            SendReader.LIST + Math.max(entries * Lists.ENTRY_BYTES, inlineBytes));
    reader = new SendReader(ring.memory, type, ring.slotBytes() - SendReader.LIST, names);
    this.budget = budget;
    paidFor = Math.min(ASSURED_COPIES, ring.capacity());
    try {
      budget.require(heapBytes());
    } catch (Refused e) {
      ring.close();
      throw e;
    }
    copies = new Ring<>(ring.capacity(), SendWqe::new);
  }

  private long copyBytes() {
    return COPY_BYTES + (long) reader.maxEntries * Lists.ENTRY_BYTES + reader.maxInlineBytes;
  }

  private long heapBytes() {
    return (long) ring.capacity() * Integer.BYTES + paidFor * copyBytes();
  }

  /**
   * Copies the requests that the program has posted since the last call. False if the budget left
   * some behind, for a later call.
   */
  public boolean fetch() {
    reached = copies.size() == 0 ? 0 : reached;
    for (int posted = ring.size(); copies.size() < posted; ) {
      if (reached < ring.capacity()) {
        if (reached == paidFor && !budget.request(copyBytes())) {
          return false;
        }
        paidFor = Math.max(paidFor, ++reached);
      }
      long at = ring.slot(copies.size());
      reader.read(at, copies.add());
    }
    return true;
  }

  /** Drops the requests that have not been fetched. All that were must have completed. */
  public void discard() {
    ring.advance(ring.size());
  }

  @Override
  public @Nullable SendWqe peek(int index) {
    return index < copies.size() ? copies.get(index) : null;
  }

  @Override
  public void retire() {
    copies.remove();
    ring.advance(1);
  }

  @Override
  public Unpolled unpolled() {
    return unpolled;
  }

  public int capacity() {
    return ring.capacity();
  }

  public int maxEntries() {
    return reader.maxEntries;
  }

  public int maxInlineBytes() {
    return reader.maxInlineBytes;
  }

  public Values mapping() {
    return ring.mapping();
  }

  public void close() {
    ring.close();
    budget.giveBack(heapBytes());
  }
}
