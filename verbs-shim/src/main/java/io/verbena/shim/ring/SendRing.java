package io.verbena.shim.ring;

import io.verbena.queue.Ring;
import io.verbena.queue.SendQueue;
import io.verbena.queue.SendWqe;
import io.verbena.queue.Unpolled;
import io.verbena.shim.abi.Values;
import io.verbena.verbs.QueuePairType;
import org.jspecify.annotations.Nullable;

/** A send queue. The engine works on copies, and a slot is freed when its request completes. */
public final class SendRing implements SendQueue {
  private final SharedRing ring;
  private final Ring<SendWqe> copies;
  private final SendReader reader;
  private final Unpolled unpolled = new Unpolled();

  public SendRing(
      SharedFile file,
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
    copies = new Ring<>(ring.capacity(), SendWqe::new);
    reader = new SendReader(ring.memory, type, ring.slotBytes() - SendReader.LIST, names);
  }

  /** Copies the requests that the program has posted since the last call. */
  public void fetch() {
    for (int posted = ring.size(); copies.size() < posted; ) {
      long at = ring.slot(copies.size());
      reader.read(at, copies.add());
    }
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
  }
}
