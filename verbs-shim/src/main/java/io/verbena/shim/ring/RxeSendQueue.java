package io.verbena.shim.ring;

import io.verbena.linux.ErrnoException;
import io.verbena.linux.StructValue;
import io.verbena.queue.SendWqe;
import io.verbena.queue.UnpolledSlots;
import io.verbena.shim.program.HeapBudget;
import io.verbena.verbs.QueuePairType;
import org.jspecify.annotations.Nullable;

/** A send queue. The engine works on copies, and a slot is freed when its request completes. */
final class RxeSendQueue implements SendRing {
  private final RxeRing ring;
  private final SendCopies copies;
  private final RxeSendWqeReader reader;
  private final UnpolledSlots unpolled = new UnpolledSlots();

  RxeSendQueue(
      ContextMemoryFile file,
      HeapBudget.Account budget,
      QueuePairType type,
      int depth,
      int entries,
      int inlineBytes,
      WqeNames names) {
    ring =
        new RxeRing(
            file,
            false,
            depth,
            RxeSendWqeReader.LIST + Math.max(entries * SgeListReader.ENTRY_BYTES, inlineBytes));
    reader =
        new RxeSendWqeReader(ring.memory, type, ring.slotBytes() - RxeSendWqeReader.LIST, names);
    try {
      copies = new SendCopies(budget, ring.capacity(), reader.maxEntries, reader.maxInlineBytes);
    } catch (ErrnoException e) {
      ring.close();
      throw e;
    }
  }

  @Override
  public boolean fetch() {
    for (int posted = ring.size(); copies.size() < posted; ) {
      long at = ring.slot(copies.size());
      SendWqe copy = copies.add();
      if (copy == null) {
        return false;
      }
      reader.read(at, copy);
    }
    return true;
  }

  @Override
  public void discard() {
    ring.advance(ring.size());
  }

  @Override
  public @Nullable SendWqe peek(int index) {
    return copies.peek(index);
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

  @Override
  public int capacity() {
    return ring.capacity();
  }

  @Override
  public int maxEntries() {
    return reader.maxEntries;
  }

  @Override
  public int maxInlineBytes() {
    return reader.maxInlineBytes;
  }

  StructValue mapping() {
    return ring.mapping();
  }

  void close() {
    ring.close();
    copies.close();
  }
}
