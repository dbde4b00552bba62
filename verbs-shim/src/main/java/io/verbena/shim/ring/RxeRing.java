package io.verbena.shim.ring;

import static io.verbena.linux.Errno.EINVAL;
import static java.lang.foreign.ValueLayout.JAVA_INT;

import io.verbena.linux.ErrnoException;
import io.verbena.linux.StructValue;
import io.verbena.shim.abi.RxeAbi;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.VarHandle;

/**
 * One of rxe's rings: a power of two of slots, of which one is always empty. The daemon keeps its
 * own copy of the shape and of its own index, so all that a program can change is where the other
 * end is, and that is always within the ring.
 */
final class RxeRing {
  private static final VarHandle INDEX = JAVA_INT.varHandle();
  private static final long PRODUCER = RxeAbi.QUEUE.offsetOf("producer_index");
  private static final long CONSUMER = RxeAbi.QUEUE.offsetOf("consumer_index");
  private static final long SLOTS = RxeAbi.QUEUE.size();

  final MemorySegment memory;

  private final ContextMemoryFile file;
  private final long own;
  private final long theirs;
  private final int logSlotBytes;
  private final int mask;
  private int index;

  /** Makes a ring for at least so many entries of at least such a size. */
  RxeRing(ContextMemoryFile file, boolean daemonProduces, int entries, int entryBytes) {
    this.file = file;
    own = daemonProduces ? PRODUCER : CONSUMER;
    theirs = daemonProduces ? CONSUMER : PRODUCER;
    logSlotBytes = Integer.SIZE - Integer.numberOfLeadingZeros(entryBytes - 1);
    mask = (1 << (Integer.SIZE - Integer.numberOfLeadingZeros(entries))) - 1;
    memory = file.allocate(SLOTS + ((mask + 1L) << logSlotBytes));
    memory.set(JAVA_INT, RxeAbi.QUEUE.offsetOf("log2_elem_size"), logSlotBytes);
    memory.set(JAVA_INT, RxeAbi.QUEUE.offsetOf("index_mask"), mask);
  }

  int capacity() {
    return mask;
  }

  int slotBytes() {
    return 1 << logSlotBytes;
  }

  int size() {
    int other = (int) INDEX.getAcquire(memory, theirs);
    return (own == PRODUCER ? index - other : other - index) & mask;
  }

  /** Where the slot is that lies so far past the daemon's index. */
  long slot(int ahead) {
    return SLOTS + ((long) ((index + ahead) & mask) << logSlotBytes);
  }

  /** Publishes the slots that the daemon has filled, or frees those that it has taken. */
  void advance(int slots) {
    index = (index + slots) & mask;
    INDEX.setRelease(memory, own, index);
  }

  /** Moves the entries to a new ring, while the provider holds its lock, and frees this one. */
  RxeRing resize(String name, int entries) {
    int size = size();
    if (entries < size) {
      throw new ErrnoException(
          EINVAL,
          "%s is %d, and the queue holds %d entries. Use at least that.",
          name,
          entries,
          size);
    }
    RxeRing to = new RxeRing(file, own == PRODUCER, entries, slotBytes());
    int oldest = own == PRODUCER ? -size : 0;
    for (int entry = 0; entry < size; entry++) {
      MemorySegment.copy(memory, slot(oldest + entry), to.memory, to.slot(entry), slotBytes());
    }
    to.index = own == PRODUCER ? size : 0;
    INDEX.setRelease(to.memory, PRODUCER, size);
    close();
    return to;
  }

  /** What the provider passes to mmap. */
  StructValue mapping() {
    return RxeAbi.MMINFO
        .create()
        .set("offset", file.offsetOf(memory))
        .set("size", memory.byteSize());
  }

  void close() {
    file.free(memory);
  }
}
