package io.verbena.shim.program;

import static io.verbena.linux.Errno.EINVAL;
import static io.verbena.linux.Errno.ENOENT;
import static java.util.Objects.requireNonNull;

import io.verbena.linux.ErrnoException;
import io.verbena.resource.Quota;
import io.verbena.verbs.Limit;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.function.IntConsumer;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/**
 * Objects of one kind by the small numbers that a program names them with.
 *
 * @param <T> the kind
 */
public final class HandleTable<T> {
  private final String kind;
  private final Quota quota;
  private final List<@Nullable T> objects = new ArrayList<>();
  private final BitSet used = new BitSet();

  private final List<HeapBudget.@Nullable Account> payers = new ArrayList<>();
  private final String plural;
  private final int bytesEach;

  /** Makes a table of objects that the device itself counts against a limit. */
  public HandleTable(String kind, Limit limit, int bytesEach) {
    this(kind, new Quota(limit), bytesEach);
  }

  /** Makes a table that counts against a quota, which other tables may share. */
  public HandleTable(String kind, Quota quota, int bytesEach) {
    this.kind = kind;
    this.plural = kind + "s";
    this.quota = quota;
    this.bytesEach = bytesEach;
  }

  /** Adds the object that {@code create} makes from its handle, and returns the handle. */
  public int add(HeapBudget.Account heap, IntFunction<T> create) {
    quota.take();
    int handle = used.nextClearBit(0);
    T object;
    int counted = 0;
    int charged = 0;
    try {
      heap.user().take(plural, 1, quota.most());
      counted = 1;
      heap.require(bytesEach);
      charged = bytesEach;
      object = create.apply(handle);
    } catch (RuntimeException | OutOfMemoryError e) {
      heap.giveBack(charged);
      heap.user().giveBack(plural, counted);
      quota.giveBack();
      throw e;
    }
    used.set(handle);
    if (handle == objects.size()) {
      objects.add(object);
      payers.add(heap);
    } else {
      objects.set(handle, object);
      payers.set(handle, heap);
    }
    return handle;
  }

  public @Nullable T find(long handle) {
    return handle >= 0 && handle < objects.size() ? objects.get((int) handle) : null;
  }

  public T get(long handle) {
    T object = find(handle);
    if (object == null) {
      throw unknown(ENOENT, handle);
    }
    return object;
  }

  /** Refuses an object of a shared table that is another file's, with Linux's errno for that. */
  public ErrnoException foreign(long handle) {
    return unknown(EINVAL, handle);
  }

  private ErrnoException unknown(int errno, long handle) {
    return new ErrnoException(
        errno,
        "Handle %d names no %s of this file. Was it destroyed, or made on another?",
        handle,
        kind);
  }

  public void remove(long handle) {
    get(handle);
    objects.set((int) handle, null);
    used.clear((int) handle);
    HeapBudget.Account heap = requireNonNull(payers.set((int) handle, null));
    heap.giveBack(bytesEach);
    heap.user().giveBack(plural, 1);
    quota.giveBack();
  }

  public int size() {
    return used.cardinality();
  }

  public List<T> all() {
    return used.stream().mapToObj(this::get).toList();
  }

  /**
   * Hands up to {@code most} handles to {@code destroy}, which removes them. Returns how many more
   * it could have.
   */
  public int destroy(int most, IntConsumer destroy) {
    for (; most > 0 && !used.isEmpty(); most--) {
      destroy.accept(used.length() - 1);
    }
    return most;
  }
}
