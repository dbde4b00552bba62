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
   * @throws VerbsException if a region, window, queue pair or shared queue is still in it
   */
  @Override
  void close();
}
