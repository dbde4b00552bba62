package io.verbena.memory;

/** Sees each use of one registration's keys that has passed the checks, inside the engine. */
public interface KeyWatcher {
  void onUse(MemoryAccessor by, KeyedRegion region, int key, long address, long length, int rights);

  /** The lkey of a watched registration. Like its rkey it misses the look-up's fast path. */
  static int lkeyOf(int key) {
    return key ^ 0x80;
  }

  static int rkeyOf(int key) {
    return key ^ 0x40;
  }
}
