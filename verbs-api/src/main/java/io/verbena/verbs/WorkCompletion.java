package io.verbena.verbs;

import java.util.Arrays;

/** A reusable holder for the result of one work request. A poll fills it in. */
public interface WorkCompletion {
  /** What the work request did. */
  enum Kind {
    SEND,
    WRITE,
    READ,
    COMPARE_AND_SWAP,
    FETCH_AND_ADD,
    RECEIVE,
    /** A receive that a WRITE with immediate used up. Its buffers are untouched. */
    RECEIVE_WRITE_WITH_IMMEDIATE,
    BIND_WINDOW,
    LOCAL_INVALIDATE,
    FLUSH,
    ATOMIC_WRITE
  }

  static WorkCompletion create() {
    return Providers.ENGINE.newCompletion();
  }

  /** Holders for {@link CompletionQueue#poll(WorkCompletion[])}. */
  static WorkCompletion[] array(int length) {
    WorkCompletion[] holders = new WorkCompletion[length];
    Arrays.setAll(holders, _ -> create());
    return holders;
  }

  /** The {@code id} of the work request. */
  long id();

  CompletionStatus status();

  Kind kind();

  /** The bytes of the message. For a UD receive, that includes the 40 bytes of header. */
  long length();

  int queuePairNumber();

  boolean hasImmediate();

  int immediate();

  /**
   * Whether the sender marked the received message as solicited.
   *
   * @throws VerbsException for a receive on hardware, which does not say
   */
  boolean solicited();

  /** Whether the received message invalidated a window, whose key is {@link #invalidatedKey()}. */
  boolean hasInvalidatedKey();

  int invalidatedKey();

  /** The queue pair that sent a received datagram. */
  int sourceQueuePairNumber();

  /**
   * The way back to the sender of a received datagram.
   *
   * @throws VerbsException if this is not the completion of a UD receive
   */
  AddressVector replyPath();

  /** When the request completed, on {@link Device#clockNanos()}; on hardware, when it was seen. */
  long timestampNanos();

  /** Why the request failed, in a sentence; empty on success. */
  String explanation();
}
