package io.verbena.verbs;

/**
 * Groups the queue pairs that one thread at a time uses. They join it by being made in a
 * {@linkplain ProtectionDomain#allocateParentDomain parent domain}. The software device gives all
 * its connected queue pairs the same event loop, and a card may leave out their locks.
 */
public interface ThreadDomain extends AutoCloseable {
  /**
   * Frees the domain.
   *
   * @throws VerbsException if a parent domain still has it
   */
  @Override
  void close();
}
