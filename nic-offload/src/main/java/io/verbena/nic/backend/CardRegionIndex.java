package io.verbena.nic.backend;

import io.netty.util.collection.IntObjectHashMap;
import io.verbena.device.SegmentRegistration;
import org.jspecify.annotations.Nullable;

/** A device's regions by their lkeys, for the few completions that have to touch their memory. */
final class CardRegionIndex {
  private final IntObjectHashMap<SegmentRegistration> byKey = new IntObjectHashMap<>();

  synchronized void put(int lkey, SegmentRegistration what) {
    byKey.put(lkey, what);
  }

  synchronized void remove(int lkey) {
    byKey.remove(lkey);
  }

  /** The region that holds a range, or null. It stays registered while this object is locked. */
  synchronized @Nullable SegmentRegistration find(int lkey, long address, long length) {
    SegmentRegistration what = byKey.get(lkey);
    if (what == null || !what.memory().scope().isAlive()) {
      return null;
    }
    long offset = address - what.address();
    return offset >= 0 && offset <= what.memory().byteSize() - length ? what : null;
  }
}
