package io.verbena.queue;

import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A bounded queue of reusable entries, which are made on first use. Not thread-safe.
 *
 * @param <E> the type of entry
 */
public final class EntryRing<E> {
  private @Nullable Object[] entries;
  private final Supplier<E> create;
  private int head;
  private int size;

  public EntryRing(int capacity, Supplier<E> create) {
    this.entries = new Object[capacity];
    this.create = create;
  }

  public int capacity() {
    return entries.length;
  }

  public int size() {
    return size;
  }

  public int free() {
    return entries.length - size;
  }

  /** The entry {@code index} places behind the oldest. Past the size, it is one to fill in. */
  @SuppressWarnings("unchecked")
  public E get(int index) {
    int slot = wrap(head + index);
    Object entry = entries[slot];
    if (entry == null) {
      entry = create.get();
      entries[slot] = entry;
    }
    return (E) entry;
  }

  /** Appends the next {@code count} entries, which the caller has filled in. */
  public void publish(int count) {
    size += count;
  }

  /** Appends an entry for the caller to fill in. There must be room. */
  public E add() {
    return get(size++);
  }

  /** Appends an entry for the caller to fill in, and makes room for it if need be. */
  public E addGrowing() {
    if (free() == 0) {
      resize(Math.max(4, 2 * size));
    }
    return add();
  }

  public void clear() {
    head = 0;
    size = 0;
  }

  /** Removes the oldest entry, which stays valid until the next is added. */
  public E remove() {
    E oldest = get(0);
    // Starting over when empty keeps a deep, lightly used queue in a few entries.
    head = --size == 0 ? 0 : wrap(head + 1);
    return oldest;
  }

  /** Changes the capacity, to no less than the size. */
  public void resize(int capacity) {
    @Nullable Object[] moved = new Object[capacity];
    for (int index = 0; index < size; index++) {
      moved[index] = get(index);
    }
    entries = moved;
    head = 0;
  }

  private int wrap(int slot) {
    return slot >= entries.length ? slot - entries.length : slot;
  }
}
