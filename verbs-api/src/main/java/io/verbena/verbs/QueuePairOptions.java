package io.verbena.verbs;

import static java.util.Objects.requireNonNull;

import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The shape of a new queue pair. The queue pair copies what it needs. */
public final class QueuePairOptions {
  private final QueuePairType type;
  private final CompletionQueue sendCompletions;
  private final CompletionQueue receiveCompletions;
  private @Nullable SharedReceiveQueue sharedReceives;
  private int sendDepth = 128;
  private int receiveDepth = 128;
  private int maxSendEntries = 1;
  private int maxReceiveEntries = 1;
  private int maxInlineBytes;
  private boolean signalAll;
  private boolean outlastPauses;

  private QueuePairOptions(QueuePairType type, CompletionQueue send, CompletionQueue receive) {
    this.type = type;
    this.sendCompletions = requireNonNull(send);
    this.receiveCompletions = requireNonNull(receive);
  }

  /** A reliable connection. The two queues may be the same, here and below. */
  public static QueuePairOptions rc(CompletionQueue send, CompletionQueue receive) {
    return new QueuePairOptions(QueuePairType.RC, send, receive);
  }

  /** An unreliable connection. */
  public static QueuePairOptions uc(CompletionQueue send, CompletionQueue receive) {
    return new QueuePairOptions(QueuePairType.UC, send, receive);
  }

  /** Unreliable datagrams. */
  public static QueuePairOptions ud(CompletionQueue send, CompletionQueue receive) {
    return new QueuePairOptions(QueuePairType.UD, send, receive);
  }

  /** The sending end of an XRC connection. The other comes from an {@link XrcDomain}. */
  public static QueuePairOptions xrcSend(CompletionQueue send) {
    return new QueuePairOptions(QueuePairType.XRC_SEND, send, send);
  }

  public QueuePairType type() {
    return type;
  }

  public CompletionQueue sendCompletions() {
    return sendCompletions;
  }

  public CompletionQueue receiveCompletions() {
    return receiveCompletions;
  }

  /** Takes receives from a shared queue, in place of a queue of its own. */
  public QueuePairOptions sharedReceives(SharedReceiveQueue queue) {
    sharedReceives = requireNonNull(queue);
    return this;
  }

  public Optional<SharedReceiveQueue> sharedReceives() {
    return Optional.ofNullable(sharedReceives);
  }

  /** How many send requests can be unfinished or unpolled; 128 by default. */
  public QueuePairOptions sendDepth(int requests) {
    sendDepth = requests;
    return this;
  }

  public int sendDepth() {
    return sendDepth;
  }

  /** How many receives can be unfinished or unpolled; 128 by default. */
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

  /**
   * Whether an RC queue pair of the software device outlasts a pause of its peer as a {@link
   * Connection} does: with the default ACK timeout and retry count it tries for about 40 s, and a
   * SEND that finds no receive waits a moment for one. Off by default. A card ignores it.
   */
  public QueuePairOptions outlastPauses(boolean on) {
    outlastPauses = on;
    return this;
  }

  public boolean outlastPauses() {
    return outlastPauses;
  }
}
