package io.verbena.verbs;

import java.util.Optional;

/** A send queue and a receive queue, and the connection that serves them. */
public interface QueuePair extends AutoCloseable {
  int number();

  QueuePairState state();

  /**
   * Moves to a state, or changes attributes within one. {@link Attribute} says which attributes
   * each transition needs. A refused call changes nothing.
   *
   * <pre>{@code
   * qp.modify(INIT, PKEY_INDEX.is(0), PORT.is(1), ACCESS_FLAGS.is(Set.of(REMOTE_WRITE)));
   * }</pre>
   */
  void modify(QueuePairState to, Attribute.Value<?>... attributes);

  /** An attribute's value, if it has one in the present state. */
  <T> Optional<T> query(Attribute<T> attribute);

  /** Why the queue pair is in ERROR. */
  Optional<String> failure();

  /**
   * Copies a request into the send queue and starts it. Does not block or allocate.
   *
   * @throws VerbsException if the queue is full, the state is before RTS, or the request does not
   *     fit the queue pair's options
   */
  void postSend(SendRequest request);

  /**
   * Posts the first {@code count} requests, all or none. They share system calls, which makes small
   * messages many times faster.
   */
  void postSend(SendRequest[] requests, int count);

  /**
   * Copies a request into the receive queue. Does not block or allocate.
   *
   * @throws VerbsException if the queue is full, the state is RESET, or the request has too many
   *     entries
   */
  void postReceive(ReceiveRequest request);

  /** Destroys the queue pair. Outstanding work ends with no completion. */
  @Override
  void close();
}
