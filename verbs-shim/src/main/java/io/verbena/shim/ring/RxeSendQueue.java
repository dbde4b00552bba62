package io.verbena.shim.ring;

import io.verbena.linux.ErrnoException;
import io.verbena.linux.StructValue;
import io.verbena.queue.EntryRing;
import io.verbena.queue.SendQueue;
import io.verbena.queue.SendWqe;
import io.verbena.queue.UnpolledSlots;
import io.verbena.shim.program.HeapBudget;
import io.verbena.verbs.QueuePairType;
import org.jspecify.annotations.Nullable;

/** A send queue. The engine works on copies, and a slot is freed when its request completes. */
public final class RxeSendQueue implements SendQueue {
  /** A bound on one copy, without its list and its inline data. */
  private static final int COPY_BYTES = 512;

  private static final int ASSURED_COPIES = 4;

  private final RxeRing ring;
  private final EntryRing<SendWqe> copies;
  private final RxeSendWqeReader reader;
  private final HeapBudget.Account budget;
  private final UnpolledSlots unpolled = new UnpolledSlots();

  /** How many entries of {@code copies} the budget has paid for. */
  private int paidFor;

  /** How many it has gone through since it was empty, which is when it starts over. */
  private int reached;

  public RxeSendQueue(
      ContextMemoryFile file,
      HeapBudget.Account budget,
      QueuePairType type,
      int depth,
      int entries,
      int inlineBytes,
      RxeSendWqeReader.Names names) {
    ring =
        new RxeRing(
            file,
            false,
            depth,
            RxeSendWqeReader.LIST + Math.max(entries * SgeListReader.ENTRY_BYTES, inlineBytes));
    reader =
        new RxeSendWqeReader(ring.memory, type, ring.slotBytes() - RxeSendWqeReader.LIST, names);
    this.budget = budget;
    paidFor = Math.min(ASSURED_COPIES, ring.capacity());
    try {
      budget.require(heapBytes());
    } catch (ErrnoException e) {
      ring.close();
      throw e;
    }
    copies = new EntryRing<>(ring.capacity(), SendWqe::new);
  }

  private long copyBytes() {
    return COPY_BYTES
        + (long) reader.maxEntries * SgeListReader.ENTRY_BYTES
        + reader.maxInlineBytes;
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
  public UnpolledSlots unpolled() {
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

  public StructValue mapping() {
    return ring.mapping();
  }

  public void close() {
    ring.close();
    budget.giveBack(heapBytes());
  }
}
