package io.verbena.queue;

import io.verbena.verbs.WorkRequest;
import java.util.Arrays;

/** The engine's own copy of a work request's ID and list. For a receive, that is all there is. */
public class Wqe {
  private static final long[] NO_ENTRIES = {};

  private long id;
  private int entries;
  private long length;

  /** Two longs for each entry: the address, then the key and length. */
  private long[] list = NO_ENTRIES;

  public final void setList(WorkRequest<?> request) {
    start(request.id());
    for (int entry = 0; entry < request.entries(); entry++) {
      add(request.address(entry), request.length(entry), request.lkey(entry));
    }
  }

  public final void setList(Wqe other) {
    start(other.id);
    for (int entry = 0; entry < other.entries; entry++) {
      add(other.address(entry), other.length(entry), other.key(entry));
    }
  }

  public final void start(long id) {
    this.id = id;
    entries = 0;
    length = 0;
  }

  public final void add(long address, long bytes, int key) {
    if (2 * entries == list.length) {
      list = Arrays.copyOf(list, list.length + 2);
    }
    list[2 * entries] = address;
    list[2 * entries + 1] = (long) key << 32 | bytes;
    entries++;
    length += bytes;
  }

  public final void setLength(long bytes) {
    length = bytes;
  }

  public final long id() {
    return id;
  }

  public final int entries() {
    return entries;
  }

  public final long address(int entry) {
    return list[2 * entry];
  }

  public final int key(int entry) {
    return (int) (list[2 * entry + 1] >>> 32);
  }

  public final long length(int entry) {
    return list[2 * entry + 1] & 0xFFFF_FFFFL;
  }

  /** The bytes of the whole message. */
  public final long length() {
    return length;
  }
}
