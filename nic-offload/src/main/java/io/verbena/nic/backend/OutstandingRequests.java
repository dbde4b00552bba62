package io.verbena.nic.backend;

import static io.verbena.linux.Errno.ENOMEM;
import static io.verbena.nic.abi.IbvConstants.IBV_WC_SUCCESS;
import static io.verbena.nic.abi.IbvConstants.IBV_WC_WR_FLUSH_ERR;
import static io.verbena.nic.abi.RdmaLibrary.VERBS;

import io.verbena.linux.NativeMemory;
import io.verbena.nic.abi.CallResult;
import io.verbena.nic.abi.IbvWorkStructs;
import io.verbena.queue.Cqe;
import io.verbena.spi.VerbsErrors;
import io.verbena.verbs.WorkRequest;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * Remembers the requests that a card has. A card's own completion says too little: nothing of a
 * request that failed, nor a send's length. So the ID that it is given names a queue, in the high
 * half, and a request of that queue.
 */
abstract class OutstandingRequests {
  private static final AtomicInteger NEXT_ID = new AtomicInteger();

  /** Null for a shared queue. */
  final @Nullable CardQueuePair owner;

  private volatile int id = NEXT_ID.incrementAndGet();

  OutstandingRequests(@Nullable CardQueuePair owner) {
    this.owner = owner;
  }

  final int id() {
    return id;
  }

  /** Takes a new ID, so that completions which are still on their way find nothing. */
  final void renumber() {
    id = NEXT_ID.incrementAndGet();
  }

  final long tag(int request) {
    return (long) id << 32 | Integer.toUnsignedLong(request);
  }

  static int queueOf(long tag) {
    return (int) (tag >>> 32);
  }

  /** Fills in a completion from a {@code struct ibv_wc}. False if the program is not to see it. */
  final boolean translate(long completion, long now, Cqe into) {
    int code = IbvWorkStructs.Wc.STATUS.getInt(completion);
    if (!complete(completion, code == IBV_WC_SUCCESS, now, into)) {
      return false;
    }
    if (code != IBV_WC_SUCCESS) {
      into.withStatus(
          IbvCodes.status(code), explain(code, IbvWorkStructs.Wc.VENDOR_ERR.get(completion), into));
    }
    return true;
  }

  private String explain(int code, long syndrome, Cqe failed) {
    String what =
        "%s %d of QP 0x%06x".formatted(failed.kind(), failed.id(), failed.queuePairNumber());
    if (code == IBV_WC_WR_FLUSH_ERR) {
      return what + " was flushed. " + (owner == null ? "" : owner.firstFailure());
    }
    String status = NativeMemory.stringAt(VERBS.call("ibv_wc_status_str", code).value());
    String advice = IbvCodes.advice(IbvCodes.status(code));
    String why = "%s failed: %s (vendor error 0x%x). %s".formatted(what, status, syndrome, advice);
    if (owner != null) {
      owner.noteFailure(why);
    }
    return why;
  }

  /** Throws if a post returned an errno. */
  static void checkPosted(int error) {
    if (error == ENOMEM) {
      throw VerbsErrors.exhausted("The card's own queue is full. Poll for completions first.");
    }
    if (error != 0) {
      throw CallResult.refusal("post a request", Math.abs(error));
    }
  }

  /** Fills in all of a completion but its status, and takes the request from the queue. */
  abstract boolean complete(long completion, boolean succeeded, long now, Cqe into);

  /** Ends the oldest request that is outstanding, without the card. False if there is none. */
  abstract boolean abandonOne(long now, Cqe into);

  /**
   * Writes a request's list as an array of {@code struct ibv_sge}, and returns the number of those.
   * Empty entries are left out, since a card takes a length of 0 for 2 GiB.
   */
  static int writeList(WorkRequest<?> request, long list) {
    int count = 0;
    for (int index = 0; index < request.entries(); index++) {
      if (request.length(index) > 0) {
        long entry = list + (long) count++ * IbvWorkStructs.Sge.STRUCT.size();
        IbvWorkStructs.Sge.ADDR.set(entry, request.address(index));
        IbvWorkStructs.Sge.LENGTH.set(entry, request.length(index));
        IbvWorkStructs.Sge.LKEY.set(entry, request.lkey(index));
      }
    }
    return count;
  }
}
