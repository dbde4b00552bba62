package io.verbena.verbs;

import io.verbena.queue.Cqe;
import java.util.Arrays;

/** A reusable holder for the result of one work request. A poll fills it in. */
public sealed interface WorkCompletion permits Cqe {
  /** What the work request did. */
  enum Kind {
    SEND,
    WRITE,
    READ,
    COMPARE_AND_SWAP,
    FETCH_AND_ADD,
    RECEIVE,
    /** A receive that a WRITE with immediate used up. Its buffers are untouched. */
    RECEIVE_WRITE_WITH_IMMEDIATE
  }

  static WorkCompletion create() {
    return new Cqe();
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

  /** The bytes of the message. */
  long length();

  int queuePairNumber();

  boolean hasImmediate();

  int immediate();

  /** Whether the sender marked the received message as solicited. */
  boolean solicited();

  /** Why the request failed, in a sentence; empty on success. */
  String explanation();
}
