package io.verbena.verbs;

import java.util.Arrays;
import java.util.Objects;

/**
 * What send and receive requests share: an ID and a scatter or gather list. Posting copies a
 * request, so one object can be changed and posted again at once. Not thread-safe.
 *
 * @param <R> the kind of request, for chained calls
 */
public abstract sealed class WorkRequest<R extends WorkRequest<R>>
    permits SendRequest, ReceiveRequest {
  private long id;
  private int entries;
  private long[] addresses = new long[1];
  private long[] lengths = new long[1];
  private int[] keys = new int[1];

  WorkRequest() {}

  abstract R self();

  /** A value of the program's own, which the completion gives back. */
  public final R id(long id) {
    this.id = id;
    return self();
  }

  public final long id() {
    return id;
  }

  /** Empties the list. */
  public final R clearEntries() {
    entries = 0;
    return self();
  }

  /** Appends an entry to the list. It is checked against its region when the request runs. */
  public final R add(long address, long length, int lkey) {
    if (length < 0 || length > 0xFFFF_FFFFL) {
      throw VerbsException.invalid("An entry has length %d: use 0 to 2^32 - 1.", length);
    }
    if (entries == keys.length) {
      addresses = Arrays.copyOf(addresses, 2 * entries);
      lengths = Arrays.copyOf(lengths, 2 * entries);
      keys = Arrays.copyOf(keys, 2 * entries);
    }
    addresses[entries] = address;
    lengths[entries] = length;
    keys[entries++] = lkey;
    return self();
  }

  public final R add(Slice slice) {
    return add(slice.region().address() + slice.offset(), slice.length(), slice.region().lkey());
  }

  public final int entries() {
    return entries;
  }

  public final long address(int entry) {
    return addresses[Objects.checkIndex(entry, entries)];
  }

  public final long length(int entry) {
    return lengths[Objects.checkIndex(entry, entries)];
  }

  public final int lkey(int entry) {
    return keys[Objects.checkIndex(entry, entries)];
  }
}
