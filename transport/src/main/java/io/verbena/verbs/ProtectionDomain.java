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

  /** Makes a queue pair, in the RESET state. */
  QueuePair createQueuePair(QueuePairOptions options);

  /**
   * Frees the domain.
   *
   * @throws VerbsException if a region or queue pair is still in it
   */
  @Override
  void close();
}
