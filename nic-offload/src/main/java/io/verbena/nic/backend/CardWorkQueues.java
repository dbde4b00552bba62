package io.verbena.nic.backend;

import static java.util.Objects.requireNonNull;

import io.verbena.spi.VerbsErrors;
import io.verbena.verbs.QueuePairOptions;
import io.verbena.verbs.QueuePairState;
import io.verbena.verbs.QueuePairType;
import io.verbena.verbs.ReceiveRequest;
import io.verbena.verbs.SendRequest;
import io.verbena.verbs.VerbsException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The work queues of a queue pair, and where they complete. An XRC receiver has none. */
final class CardWorkQueues {
  /** A work queue and its completion queue. */
  private record Side<Q extends OutstandingRequests>(Q queue, CardCompletionQueue completions) {
    void restart(@Nullable String flushed) {
      synchronized (completions) {
        synchronized (queue) {
          completions.disown(queue, flushed);
          queue.renumber();
          completions.adopt(queue);
        }
      }
    }
  }

  private final CardQueuePair queuePair;
  private final List<CardCompletionQueue> completions = new ArrayList<>();
  private final List<Side<?>> sides = new ArrayList<>();
  private @Nullable Side<CardSendQueue> sends;
  private @Nullable Side<CardReceiveQueue> receives;

  CardWorkQueues(CardQueuePair queuePair) {
    this.queuePair = queuePair;
  }

  static boolean hasOwnReceives(QueuePairOptions options) {
    return options.sharedReceives().isEmpty() && options.type() != QueuePairType.XRC_SEND;
  }

  /** Makes the queues, before the program has the queue pair. */
  void open(
      QueuePairOptions options,
      CardCompletionQueue send,
      CardCompletionQueue receive,
      @Nullable ExtendedSendPoster raw) {
    completions.addAll(List.of(send, receive));
    sends = new Side<>(new CardSendQueue(queuePair, options, raw), send);
    sides.add(sends);
    if (hasOwnReceives(options)) {
      int depth = options.receiveDepth();
      int entries = options.maxReceiveEntries();
      var queue = new CardReceiveQueue(queuePair.device, queuePair, depth, entries);
      receives = new Side<>(queue, receive);
      sides.add(receives);
    }
    sides.forEach(side -> side.completions().adopt(side.queue()));
  }

  boolean hasOwnReceives() {
    return receives != null;
  }

  boolean areOfConnection() {
    return sends != null && sends.completions().isOfConnection();
  }

  /** See {@link CardSendQueue#post}. */
  void postSend(@Nullable SendRequest only, SendRequest[] requests, int count) {
    if (sends == null) {
      throw VerbsErrors.invalid(queuePair + " is XRC_RECEIVE, which takes no work requests.");
    }
    if (sends.queue().lacksRoomFor(count)) {
      sends.completions().drain(); // Perhaps the completion that makes room is one of our own.
    }
    if (binds(only, requests, count)) {
      // The provider follows the pointers of the window and the region, so neither may close.
      synchronized (queuePair.device.lock) {
        sends.queue().post(only, requests, count);
      }
    } else {
      sends.queue().post(only, requests, count);
    }
  }

  private static boolean binds(@Nullable SendRequest only, SendRequest[] requests, int count) {
    for (int index = 0; index < count; index++) {
      if ((only == null ? requests[index] : only).kind() == SendRequest.Kind.BIND_WINDOW) {
        return true;
      }
    }
    return false;
  }

  /** A receive that is posted in ERROR waits for {@link #flushReceives}, and not for the card. */
  void postReceive(ReceiveRequest request) {
    QueuePairState state = queuePair.lastState();
    try {
      if (receives == null) {
        throw VerbsErrors.invalid(
            "it has no receive queue of its own. Post to a shared receive queue.");
      }
      if (state == QueuePairState.RESET) {
        queuePair.checkOpen();
        throw VerbsErrors.invalid("it is in RESET. Move it to INIT first.");
      }
      receives.queue().post(queuePair, request, state != QueuePairState.ERROR);
    } catch (VerbsException e) {
      throw queuePair.refused("receive " + request.id(), e);
    }
  }

  /** Takes the completions that the card has, which it would throw away with the queue pair. */
  void drain() {
    completions.forEach(CardCompletionQueue::drainAll);
  }

  void flushReceives(String why) {
    drain();
    requireNonNull(receives).restart(why);
  }

  /** Forgets all requests, and takes new ones. */
  void reset() {
    sides.forEach(side -> side.restart(null));
  }

  /** Forgets all requests for good. With a reason, they complete as FLUSHED. */
  void end(@Nullable String flushed) {
    sides.forEach(side -> side.completions().disown(side.queue(), flushed));
  }

  void closeCompletions() {
    completions.forEach(CardCompletionQueue::close);
  }

  /** Runs an action while nobody posts. */
  void exclusively(Runnable action) {
    synchronized (sends == null ? this : sends.queue()) {
      synchronized (receives == null ? this : receives.queue()) {
        action.run();
      }
    }
  }
}
