package io.verbena.fabric.node;

import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.util.List;

/** A port's partitions. */
final class PKeyTable {
  static final int BLOCK = 32;
  private static final int FULL = 0x8000;

  private final char[] keys;
  private int lastFound;

  PKeyTable(int capacity) {
    keys = new char[capacity];
    keys[0] = 0xFFFF;
  }

  int blocks() {
    return keys.length / BLOCK;
  }

  void read(int block, ByteBuffer to) {
    to.asCharBuffer().put(keys, block * BLOCK, BLOCK);
  }

  void write(int block, ByteBuffer from) {
    from.asCharBuffer().get(keys, block * BLOCK, BLOCK);
  }

  List<Integer> toList() {
    return CharBuffer.wrap(keys).chars().boxed().toList();
  }

  /** Whether the port's owner may send with a key: a full member may also send as a limited one. */
  boolean maySend(int pkey) {
    return has(pkey) || has(pkey | FULL);
  }

  /** Whether the port's owner may be sent a key: two limited members may not talk. */
  boolean mayReceive(int pkey) {
    return has(pkey | FULL) || ((pkey & FULL) != 0 && has(pkey & ~FULL));
  }

  private boolean has(int pkey) {
    if ((pkey & ~FULL) == 0) {
      return false;
    }
    if (keys[lastFound] == pkey) {
      return true;
    }
    for (int index = 0; index < keys.length; index++) {
      if (keys[index] == pkey) {
        lastFound = index;
        return true;
      }
    }
    return false;
  }
}
