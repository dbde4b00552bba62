package io.verbena.verbs;

import java.lang.foreign.MemorySegment;

/** Groups regions with the queue pairs that may use them. */
public interface ProtectionDomain extends AutoCloseable {
  /**
   * Registers memory. The device's threads touch it, so it cannot be of a confined arena. If its
   * arena closes first, work that touches it completes with an error.
   *
   * <p>{@link Access#REMOTE_WRITE} and {@link Access#REMOTE_ATOMIC} need {@link
   * Access#LOCAL_WRITE}.
   */
  MemoryRegion register(MemorySegment memory, Access... access);

  /** Registers memory whose first byte requests name as {@code address}, whatever its real one. */
  MemoryRegion register(MemorySegment memory, long address, Access... access);

  /**
   * Registers the whole address space {@linkplain Access#ON_DEMAND on demand}: a key reaches
   * whatever is mapped at an address at the time. The region's segment is empty, and the offset of
   * a slice is a native address. With a remote right, a peer that has the key reaches all of this
   * process's memory.
   *
   * @throws VerbsException unless this is the software device, on Linux
   */
  default MemoryRegion registerAddressSpace(Access... access) {
    throw new VerbsException(
        VerbsException.Reason.UNSUPPORTED,
        "Only the software device registers a whole address space. Register each segment.");
  }

  /**
   * Prefetches pages of this domain's {@linkplain Access#ON_DEMAND on-demand} regions, and waits
   * for them.
   *
   * @throws VerbsException if a slice is of another kind of region, or its memory is gone
   */
  default void advise(Advice advice, Slice... slices) {
    throw new VerbsException(
        VerbsException.Reason.UNSUPPORTED, "The device has no on-demand paging.");
  }

  /**
   * Makes a domain that shares this one's protection, so that the regions of each serve the queue
   * pairs of the other. Its queue pairs belong to {@code threads}.
   *
   * @throws VerbsException if this is a parent domain itself
   */
  default ProtectionDomain allocateParentDomain(ThreadDomain threads) {
    throw new VerbsException(
        VerbsException.Reason.UNSUPPORTED, "The device has no parent domains.");
  }

  /** Makes a window that is not yet bound. */
  MemoryWindow allocateWindow(MemoryWindow.Type type);

  /** Checks a path for datagrams: to one host, or to an IP multicast group. */
  AddressHandle createAddressHandle(AddressVector path);

  /** Makes a queue for {@link QueuePairOptions#sharedReceives}, of receives in this domain. */
  SharedReceiveQueue createSharedReceiveQueue(int depth, int maxEntries);

  /** Makes a queue pair, in the RESET state. */
  QueuePair createQueuePair(QueuePairOptions options);

  /**
   * Frees the domain.
   *
   * @throws VerbsException if a region, window, queue pair, shared queue or parent domain is still
   *     in it
   */
  @Override
  void close();
}
