package io.verbena.shim.strict;

import io.verbena.memory.AccessMask;
import io.verbena.memory.KeyWatcher;
import io.verbena.memory.KeyedRegion;
import io.verbena.memory.MemoryAccessor;
import io.verbena.memory.MemoryKeyTable;
import io.verbena.shim.program.RegionMemory;
import org.jspecify.annotations.Nullable;

/** Checks each use of a strict program's region, whose lkey and rkey differ. */
final class StrictRegion implements KeyWatcher {
  private final StrictProgram program;
  private final MemoryKeyTable keys;
  private final int key;

  StrictRegion(StrictProgram program, MemoryKeyTable keys, int key) {
    this.program = program;
    this.keys = keys;
    this.key = key;
  }

  static boolean isUnmapped(@Nullable KeyedRegion region, long address, long length) {
    return region != null
        && region.backing() instanceof RegionMemory memory
        && memory.isUnmapped(region.offsetOf(address), length);
  }

  @Override
  public void onUse(
      MemoryAccessor by, KeyedRegion region, int used, long address, long length, int rights) {
    boolean remote = (rights & AccessMask.REMOTE) != 0;
    boolean unmapped = isUnmapped(region, address, length);
    synchronized (program) {
      StrictQueuePair queuePair = program.queuePairOf(by);
      if (remote == (used == KeyWatcher.lkeyOf(key))) {
        program.report.add(
            StrictCheck.KEYS,
            this,
            () ->
                "%s gave the %s of the region of %s as its %s. The two are equal only on some cards. Use mr->%4$s."
                    .formatted(
                        userOf(queuePair, address, rights),
                        remote ? "lkey" : "rkey",
                        this,
                        remote ? "rkey" : "lkey"));
      }
      if (unmapped) {
        program.report.add(
            StrictCheck.UNMAPPED,
            this,
            () ->
                "%s names %d bytes at 0x%x that were unmapped or freed, in the region of %s. A card would use the old pages. Call ibv_dereg_mr first."
                    .formatted(userOf(queuePair, address, rights), length, address, this));
      }
      if (remote) {
        program.report.noteTraffic();
      }
      boolean writes = rights == AccessMask.REMOTE_WRITE || rights == AccessMask.REMOTE_ATOMIC;
      if (writes && (queuePair == null || !program.isConnectedToItself(queuePair))) {
        program.buffers.forgetAll();
      } else if (writes || rights == AccessMask.LOCAL_WRITE) {
        program.buffers.forget(address, length);
      }
    }
  }

  /** Names the verb, and then the request as the subject of a sentence. */
  private static String userOf(@Nullable StrictQueuePair queuePair, long address, int rights) {
    if ((rights & AccessMask.REMOTE) != 0) {
      String operation =
          rights == AccessMask.REMOTE_WRITE
              ? "A WRITE"
              : rights == AccessMask.REMOTE_READ
                  ? "A READ"
                  : rights == AccessMask.REMOTE_ATOMIC ? "An atomic" : "A FLUSH";
      return "ibv_post_send at the peer: "
          + operation
          + (queuePair == null ? "" : " from " + queuePair.peer());
    }
    if (queuePair == null) {
      return "ibv_post_srq_recv: A receive";
    }
    return rights == AccessMask.LOCAL_WRITE && !queuePair.expectsResponseAt(address)
        ? "ibv_post_recv: A receive on " + queuePair
        : "ibv_post_send: A request on " + queuePair;
  }

  @Override
  public String toString() {
    KeyedRegion region = keys.named(key);
    String lkey = "lkey 0x%08x".formatted(KeyWatcher.lkeyOf(key));
    return region == null
        ? lkey
        : "%d bytes at 0x%x (%s)".formatted(region.length(), region.address(), lkey);
  }
}
