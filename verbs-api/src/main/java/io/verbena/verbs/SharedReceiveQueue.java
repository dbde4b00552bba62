package io.verbena.verbs;

/** Receives that several queue pairs take from, in the order in which messages start to arrive. */
public interface SharedReceiveQueue extends AutoCloseable {
  /** What an XRC sender puts in {@link SendRequest#remoteSharedQueue}; 0 if not made for XRC. */
  int number();

  int depth();

  /** Copies a request into the queue. Does not block or allocate. */
  void postReceive(ReceiveRequest request);

  /**
   * Asks for one {@link AsyncEvent.Type#SRQ_LIMIT_REACHED}, when a message leaves fewer than {@code
   * receives} in the queue. 0 withdraws the request.
   */
  void armLimit(int receives);

  /** The limit that is armed; 0 once its event has been raised. */
  int limit();

  /** Changes the depth, to no less than what is posted. */
  void resize(int depth);

  /**
   * Destroys the queue. Its receives end with no completion.
   *
   * @throws VerbsException if a queue pair still uses it
   */
  @Override
  void close();
}
