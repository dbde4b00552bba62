package io.verbena.shim.uverbs;

import io.verbena.device.SoftCompletionQueue;
import io.verbena.link.UverbsCodes;
import io.verbena.linux.StructValue;
import io.verbena.queue.Cqe;
import io.verbena.shim.abi.UverbsAbi;
import io.verbena.shim.program.LibraryRequest;
import io.verbena.shim.ring.CompletionRing;
import io.verbena.shim.strict.StrictCompletionQueue;
import io.verbena.verbs.AsyncEvent;
import io.verbena.verbs.CompletionStatus;
import org.jspecify.annotations.Nullable;

/**
 * The storage of a C program's completion queue: a ring that it polls, and a channel to wake it.
 */
final class UverbsCompletionQueue extends SoftCompletionQueue {
  final CompletionRing ring;
  final @Nullable StrictCompletionQueue strict;
  private final UverbsContext context;
  private final int handle;
  private final EventPipe.Source errors;
  private final EventPipe.@Nullable Source notices;
  private final boolean ignoresOverrun;

  UverbsCompletionQueue(
      UverbsContext context,
      int handle,
      StructValue command,
      LibraryRequest request,
      @Nullable EventPipe channel,
      boolean ignoresOverrun) {
    EventPipe.Source events = context.eventsOf(command);
    int entries = command.getWithin("cqe", 1, DeviceQueries.MAX_COMPLETIONS);
    super(context.adapter.device());
    this.context = context;
    this.handle = handle;
    this.ignoresOverrun = ignoresOverrun;
    errors = events;
    notices = channel == null ? null : channel.source(command.get("user_handle"));
    try {
      ring =
          context.provider.createCompletionRing(
              new CompletionRing.Shape(
                  handle,
                  entries,
                  ignoresOverrun,
                  channel == null ? null : this::noticeMissedCompletion),
              request);
    } catch (RuntimeException e) {
      close();
      throw e;
    }
    context.control.setMayArm(handle, true);

    strict =
        context.strict == null
            ? null
            : context.strict.addCompletionQueue(this, handle, ring::size, ignoresOverrun);
  }

  /** Returns the size to tell a program that has asked for so many entries. */
  int grant(int asked) {
    if (strict == null) {
      return ring.capacity();
    }
    strict.setEntries(asked);
    return asked;
  }

  @Override
  protected boolean add(Cqe completion) {
    CompletionStatus status = completion.status();
    if (status != CompletionStatus.SUCCESS && status != CompletionStatus.FLUSHED) {
      context.notes().add(completion.explanation());
    }
    if (strict != null) {
      strict.onCompletion(completion);
    }
    boolean added = ring.add(completion);
    if (added) {
      context.control.completed();
      if (notices != null && ring.disarm(completion.isUrgent())) {
        notices.send(0);
      }
    } else if (!ignoresOverrun) {
      return false;
    }
    // The daemon cannot tell when the program polls, so the work queue's slot is freed now.
    completion.release();
    return true;
  }

  /** The program has armed the queue, and a completion may have come since its last poll. */
  void noticeMissedCompletion() {
    if (notices != null && ring.disarmForMissed()) {
      notices.send(0);
    }
  }

  @Override
  public int capacity() {
    return ring.capacity();
  }

  @Override
  protected void onOverrun(String explanation) {
    context.notes().add(explanation);
    errors.send(UverbsCodes.of(AsyncEvent.Type.CQ_ERROR));
  }

  /**
   * Destroys the queue, and returns the response that says how many events the program has read.
   */
  StructValue destroy() {
    close();
    ring.close();
    if (context.strict != null) {
      context.strict.removeCompletionQueue(this);
    }
    context.control.setMayArm(handle, false);
    return UverbsAbi.DESTROY_CQ_RESP
        .create()
        .set("comp_events_reported", notices == null ? 0 : notices.retire())
        .set("async_events_reported", errors.retire());
  }
}
