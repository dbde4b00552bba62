package io.verbena.shim.ring;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.verbena.linux.StructValue;
import io.verbena.queue.UnpolledSlots;
import io.verbena.queue.Wqe;
import io.verbena.shim.abi.RxeAbi;

/** A receive queue as rxe's provider has it. */
final class RxeReceiveQueue implements ReceiveRing {
  private static final int ENTRIES = RxeAbi.RECV_WQE.offsetOf("dma.num_sge");
  private static final int LIST = RxeAbi.RECV_WQE.size();

  private final UnpolledSlots unpolled = new UnpolledSlots();
  private final int maxEntries;

  private RxeRing ring;

  RxeReceiveQueue(ContextMemoryFile file, int depth, int maxEntries) {
    this.ring = new RxeRing(file, false, depth, LIST + maxEntries * SgeListReader.ENTRY_BYTES);
    this.maxEntries = maxEntries;
  }

  @Override
  public boolean take(Wqe into) {
    if (ring.size() == 0) {
      return false;
    }
    long at = ring.slot(0);
    int entries = ring.memory.get(JAVA_INT, at + ENTRIES);
    into.start(ring.memory.get(JAVA_LONG, at));
    if (entries >= 0 && entries <= maxEntries) {
      SgeListReader.copy(ring.memory, at + LIST, entries, Long.MAX_VALUE, into);
    } else {
      ReceiveRing.spoil(into);
    }
    ring.advance(1);
    unpolled.hold();

    return true;
  }

  @Override
  public UnpolledSlots unpolled() {
    return unpolled;
  }

  @Override
  public int size() {
    return ring.size();
  }

  @Override
  public int capacity() {
    return ring.capacity();
  }

  @Override
  public int maxEntries() {
    return maxEntries;
  }

  @Override
  public void resize(int depth) {
    ring = ring.resize("max_wr", depth);
  }

  @Override
  public StructValue response(int number) {
    return ring.mapping();
  }

  @Override
  public void close() {
    ring.close();
  }
}
