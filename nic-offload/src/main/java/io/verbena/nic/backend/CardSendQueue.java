package io.verbena.nic.backend;

import static io.verbena.nic.abi.IbvConstants.IBV_SEND_FENCE;
import static io.verbena.nic.abi.IbvConstants.IBV_SEND_SIGNALED;
import static io.verbena.nic.abi.IbvConstants.IBV_SEND_SOLICITED;
import static java.util.Objects.requireNonNull;

import io.verbena.nic.abi.IbvWorkStructs;
import io.verbena.queue.Cqe;
import io.verbena.queue.HeapSendQueue;
import io.verbena.queue.SendWqe;
import io.verbena.verbs.QueuePairOptions;
import io.verbena.verbs.SendRequest;
import io.verbena.verbs.VerbsException;
import java.util.ArrayDeque;
import org.jspecify.annotations.Nullable;

/** A send queue. It takes requests as the software device does, by the same checks. */
final class CardSendQueue extends OutstandingRequests {
  private final CardQueuePair queuePair;
  private final int depth;
  private final boolean signalAll;
  private final HeapSendQueue ring;
  private final SendWrChain list;
  private final @Nullable ExtendedSendPoster raw;
  private final ArrayDeque<CardMemoryWindow> binding = new ArrayDeque<>(0);

  /** How many requests have ever left the ring, which numbers those that are in it. */
  private long retired;

  private int outstanding;

  /** The requests since the last that was signalled. */
  private int unsignalled;

  CardSendQueue(
      CardQueuePair queuePair, QueuePairOptions options, @Nullable ExtendedSendPoster raw) {
    super(queuePair);
    this.queuePair = queuePair;
    this.raw = raw;
    depth = options.sendDepth();
    signalAll = options.signalAll();
    ring = new HeapSendQueue(depth, options.maxSendEntries(), options.maxInlineBytes());
    list = new SendWrChain(queuePair, options);
  }

  /** The answer is only a hint, since no lock is taken. */
  boolean lacksRoomFor(int count) {
    return outstanding + count > depth;
  }

  /** Posts {@code only}, or if that is null the first {@code count} of {@code requests}. */
  synchronized void post(@Nullable SendRequest only, SendRequest[] requests, int count) {
    queuePair.checkOpen();
    for (int index = 0; index < count; index++) {
      stage(index, only == null ? requests[index] : only);
    }
    list.reserve(count);
    for (int index = 0; index < count; index++) {
      SendRequest request = only == null ? requests[index] : only;
      int position = outstanding + list.size();
      long tag = tag((int) (retired + position));
      int flags = flagsOf(request, count - index - 1);
      if (ExtendedSendPoster.takes(request.kind())) {
        flush();
        requireNonNull(raw).post(request, tag, flags, slotOf(outstanding), followsLocalRequest());
        publish(1);
      } else {
        list.add(request, tag, flags);
        if (request.kind() == SendRequest.Kind.BIND_WINDOW) {
          flush();
          binding.add((CardMemoryWindow) requireNonNull(request.binding()).window());
          binding.getLast().bindPosted(request.rkey());
        }
      }
    }
    flush();
  }

  private void stage(int index, SendRequest request) {
    try {
      HeapSendQueue.checkTakes(queuePair.type(), queuePair.lastState(), request.kind());
      SendWqe wqe = ring.stage(index, request);
      wqe.signalled |= signalAll;
      if (ExtendedSendPoster.takes(request.kind())) {
        ExtendedSendPoster.check(raw, queuePair, request);
      } else {
        list.check(request);
      }
    } catch (VerbsException e) {
      throw queuePair.refused("send request " + request.id(), e);
    }
  }

  /**
   * A card frees the room of unsignalled requests only with a later completion. So a queue that is
   * filling up with nothing else gets one, which the program does not see.
   */
  private int flagsOf(SendRequest request, int following) {
    boolean asked = signalAll || request.signalled();
    boolean own = !asked && following == 0 && 2 * (unsignalled + 1) > depth;
    unsignalled = asked || own ? 0 : unsignalled + 1;

    return (asked || own ? IBV_SEND_SIGNALED : 0)
        | (request.fenced() ? IBV_SEND_FENCE : 0)
        | (request.solicited() ? IBV_SEND_SOLICITED : 0);
  }

  private boolean followsLocalRequest() {
    return outstanding > 0 && requireNonNull(ring.peek(outstanding - 1)).isLocal();
  }

  private int slotOf(int position) {
    return (int) ((retired + position) % depth);
  }

  /** Hands the list to the card. If the provider refuses a request, those before it are posted. */
  private void flush() {
    if (list.size() > 0) {
      int size = list.size();
      int error = list.post();
      publish(error == 0 ? size : list.accepted());
      checkPosted(error);
    }
  }

  private void publish(int count) {
    ring.publish(count);
    outstanding += count;
  }

  @Override
  synchronized boolean complete(long completion, boolean succeeded, long now, Cqe into) {
    int earlier = IbvWorkStructs.Wc.WR_ID.getInt(completion) - (int) retired;
    if (earlier < 0 || earlier >= outstanding) {
      return false;
    }
    while (earlier-- > 0) {
      retire(true);
    }
    SendWqe wqe = retire(succeeded);
    into.set(wqe.id(), wqe.completionKind(), succeeded ? wqe.length() : 0, queuePair.number(), now);

    return wqe.signalled || !succeeded;
  }

  private SendWqe retire(boolean succeeded) {
    SendWqe wqe = requireNonNull(ring.peek(0));
    if (wqe.kind == SendRequest.Kind.BIND_WINDOW) {
      binding.removeFirst().bindEnded(wqe.rkey, succeeded);
    } else if (succeeded && wqe.isMasked()) {
      requireNonNull(raw).deliver(wqe, slotOf(0));
    }
    ring.retire();
    retired++;
    outstanding--;
    return wqe;
  }

  @Override
  synchronized boolean abandonOne(long now, Cqe into) {
    if (outstanding == 0) {
      unsignalled = 0;
      return false;
    }
    SendWqe wqe = retire(false);

    into.set(wqe.id(), wqe.completionKind(), 0, queuePair.number(), now);
    return true;
  }
}
