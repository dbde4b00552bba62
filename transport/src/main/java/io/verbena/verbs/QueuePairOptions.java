package io.verbena.verbs;

import static java.util.Objects.requireNonNull;

/** The shape of a new queue pair. The queue pair copies what it needs. */
public final class QueuePairOptions {
  private final CompletionQueue sendCompletions;
  private final CompletionQueue receiveCompletions;
  private int sendDepth = 128;
  private int receiveDepth = 128;
  private int maxSendEntries = 1;
  private int maxReceiveEntries = 1;
  private int maxInlineBytes;
  private boolean signalAll;

  private QueuePairOptions(CompletionQueue sendCompletions, CompletionQueue receiveCompletions) {
    this.sendCompletions = requireNonNull(sendCompletions);
    this.receiveCompletions = requireNonNull(receiveCompletions);
  }

  /** A reliable connection. The two queues may be the same. */
  public static QueuePairOptions rc(CompletionQueue send, CompletionQueue receive) {
    return new QueuePairOptions(send, receive);
  }

  public CompletionQueue sendCompletions() {
    return sendCompletions;
  }

  public CompletionQueue receiveCompletions() {
    return receiveCompletions;
  }

  /** How many send requests can be outstanding; 128 by default. */
  public QueuePairOptions sendDepth(int requests) {
    sendDepth = requests;
    return this;
  }

  public int sendDepth() {
    return sendDepth;
  }

  /** How many receives can be outstanding; 128 by default. */
  public QueuePairOptions receiveDepth(int requests) {
    receiveDepth = requests;
    return this;
  }

  public int receiveDepth() {
    return receiveDepth;
  }

  /** The longest gather list of a send request; 1 by default. */
  public QueuePairOptions maxSendEntries(int entries) {
    maxSendEntries = entries;
    return this;
  }

  public int maxSendEntries() {
    return maxSendEntries;
  }

  /** The longest scatter list of a receive; 1 by default. */
  public QueuePairOptions maxReceiveEntries(int entries) {
    maxReceiveEntries = entries;
    return this;
  }

  public int maxReceiveEntries() {
    return maxReceiveEntries;
  }

  /** The most inline data of a send request; 0 by default. */
  public QueuePairOptions maxInlineBytes(int bytes) {
    maxInlineBytes = bytes;
    return this;
  }

  public int maxInlineBytes() {
    return maxInlineBytes;
  }

  /** Whether every send request completes visibly, signalled or not; off by default. */
  public QueuePairOptions signalAll(boolean on) {
    signalAll = on;
    return this;
  }

  public boolean signalAll() {
    return signalAll;
  }
}
