package io.verbena.shim.program;

import static io.verbena.linux.Errno.EINVAL;

import io.verbena.linux.ErrnoException;
import io.verbena.resource.Quota;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.function.IntConsumer;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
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

  /** Makes a table of objects that the device itself counts against its limits. */
  public HandleTable(String kind) {
    this(kind, new Quota(kind, Integer.MAX_VALUE));
  }

  /** Makes a table that counts against a quota, which other tables may share. */
  public HandleTable(String kind, Quota quota) {
    this.kind = kind;
    this.quota = quota;
  }

  /** Adds the object that {@code create} makes from its handle, and returns the handle. */
  public int add(IntFunction<T> create) {
    quota.take();
    int handle = used.nextClearBit(0);
    T object;
    try {
      object = create.apply(handle);
    } catch (RuntimeException e) {
      quota.giveBack();
      throw e;
    }
    used.set(handle);
    if (handle == objects.size()) {
      objects.add(object);
    } else {
      objects.set(handle, object);
    }
    return handle;
  }

  public @Nullable T find(long handle) {
    return handle >= 0 && handle < objects.size() ? objects.get((int) handle) : null;
  }

  public T get(long handle) {
    T object = find(handle);
    if (object == null) {
      throw unknown(handle);
    }
    return object;
  }

  public ErrnoException unknown(long handle) {
    return new ErrnoException(
        EINVAL,
        "Handle %d names no %s of this file. Was it destroyed, or made on another?",
        handle,
        kind);
  }

  public void remove(long handle) {
    get(handle);
    objects.set((int) handle, null);
    used.clear((int) handle);
    quota.giveBack();
  }

  public List<T> all() {
    return used.stream().mapToObj(this::get).toList();
  }

  /** Hands each handle to {@code destroy}, which removes it. */
  public void destroyAll(IntConsumer destroy) {
    IntStream.of(used.stream().toArray()).forEach(destroy);
  }
}
