package io.verbena.verbs;

/** Groups the receiving ends of XRC connections with the shared queues that they may deliver to. */
public interface XrcDomain extends AutoCloseable {
  /** Makes an {@link QueuePairType#XRC_RECEIVE} queue pair, in the RESET state. */
  QueuePair createQueuePair();

  /**
   * Makes a shared queue that senders name by its number.
   *
   * @param domain the domain of its receives, and of the regions that requests naming it may reach
   * @param completions where its receives complete
   */
  SharedReceiveQueue createSharedReceiveQueue(
      ProtectionDomain domain, CompletionQueue completions, int depth, int maxEntries);

  /**
   * Frees the domain.
   *
   * @throws VerbsException if a queue pair or shared queue is still in it
   */
  @Override
  void close();
}
