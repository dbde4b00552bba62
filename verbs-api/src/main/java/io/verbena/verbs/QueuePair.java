package io.verbena.verbs;

import java.time.Duration;
import java.util.Optional;
import java.util.Set;

/** A send queue and a receive queue, and the connection that serves them. */
public interface QueuePair extends AutoCloseable {
  /** The number to which datagrams for a multicast group are sent. */
  int MULTICAST = 0xFFFFFF;

  int number();

  QueuePairType type();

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

  /** Why the queue pair is in ERROR or SQE. */
  Optional<String> failure();

  /** Whether the queue pair is in SQD, with a send that has started and not completed. */
  boolean isDraining();

  /**
   * The extensions that both ends have. An RC or XRC queue pair asks its peer on reaching RTS, and
   * traffic does not wait for the answer. An empty set means a standard peer: one that refused, or
   * was silent for about two seconds.
   *
   * @return nothing if that is still not known after {@code timeout}
   */
  Optional<Set<Extension>> extensions(Duration timeout) throws InterruptedException;

  /**
   * Which congestion control is in force and why, and what it allows. Nothing unless this is an RC
   * or XRC queue pair of a software device, from RTR until it fails.
   */
  default Optional<CongestionStatus> congestion() {
    return Optional.empty();
  }

  /**
   * Makes a UD queue pair a member of an IP multicast group. Each member on each host gets one copy
   * of every datagram to the group, the sender included.
   */
  void attachMulticast(Gid group);

  void detachMulticast(Gid group);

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

  /** Destroys the queue pair, and leaves its groups. Outstanding work ends with no completion. */
  @Override
  void close();
}
