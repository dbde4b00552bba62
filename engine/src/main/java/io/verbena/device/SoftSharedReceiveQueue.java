package io.verbena.device;

import io.verbena.memory.MemoryAccessor;
import io.verbena.qp.ReceiveTarget;
import io.verbena.queue.CompletionSink;
import io.verbena.queue.ReceiveQueue;
import io.verbena.queue.SharedReceiveRing;
import io.verbena.verbs.AsyncEvent;
import io.verbena.verbs.Limit;
import io.verbena.verbs.ReceiveRequest;
import io.verbena.verbs.SharedReceiveQueue;
import io.verbena.verbs.VerbsException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A shared receive queue, over a front's storage. */
public final class SoftSharedReceiveQueue implements SharedReceiveQueue, SameDeviceCheck.Owned {
  final ReferenceCount references;

  private final SoftProtectionDomain domain;
  private final @Nullable SoftXrcDomain xrcDomain;
  private final SharedReceiveRing ring;
  private final MemoryAccessor accessor;
  private final List<ReferenceCount> used = new ArrayList<>();
  private final int number;

  /** Called inside the first engine. A queue for XRC has both an XRC domain and completions. */
  SoftSharedReceiveQueue(
      SoftProtectionDomain domain,
      ReceiveQueue storage,
      @Nullable Consumer<AsyncEvent.Type> listener,
      @Nullable SoftXrcDomain xrcDomain,
      @Nullable SoftCompletionQueue completions) {
    this.domain = domain;
    this.xrcDomain = xrcDomain;
    this.accessor = new MemoryAccessor(domain.protection());
    this.ring =
        new SharedReceiveRing(
            storage,
            listener == null
                ? this::onLimit
                : _ -> listener.accept(AsyncEvent.Type.SRQ_LIMIT_REACHED));
    used.add(domain.references);
    if (xrcDomain != null && completions != null) {
      used.addAll(List.of(xrcDomain.references, completions.references));
    }
    used.forEach(ReferenceCount::checkOpen);
    references =
        new ReferenceCount(
            device(), Limit.SHARED_RECEIVE_QUEUES, "shared receive queue", "queue pairs");
    used.forEach(other -> other.add(1));
    number =
        xrcDomain == null || completions == null
            ? 0
            : xrcDomain.add(receiveTarget(whileOpen(completions)));
  }

  /**
   * An XRC receiver does not keep this queue open, and may still hold one of its receives when it
   * closes.
   */
  private CompletionSink whileOpen(CompletionSink completions) {
    return completion -> references.isClosed() || completions.push(completion);
  }

  /** The queue as a place to deliver to, with completions going to {@code completions}. */
  ReceiveTarget receiveTarget(CompletionSink completions) {
    return new ReceiveTarget(ring, completions, accessor, true);
  }

  boolean isForXrc() {
    return xrcDomain != null;
  }

  private void onLimit(int limit) {
    device()
        .events
        .add(
            AsyncEvent.Type.SRQ_LIMIT_REACHED,
            this,
            "A shared receive queue has fewer than " + limit + " receives.");
  }

  private SharedReceiveRing open() {
    device().checkUsable();
    references.checkOpen();
    return ring;
  }

  @Override
  public SoftDevice device() {
    return domain.device();
  }

  @Override
  public int number() {
    return number;
  }

  @Override
  public int depth() {
    return ring.capacity();
  }

  @Override
  public void postReceive(ReceiveRequest request) {
    try {
      open().post(request);
    } catch (VerbsException e) {
      throw new VerbsException(
          e.reason(), "A shared queue cannot take receive " + request.id() + ": " + e.getMessage());
    }
  }

  @Override
  public void armLimit(int receives) {
    open().arm(receives);
  }

  @Override
  public int limit() {
    return ring.limit();
  }

  @Override
  public void resize(int depth) {
    open().resize(depth);
  }

  @Override
  public void close() {
    references.close(
        () -> {
          if (xrcDomain != null) {
            xrcDomain.remove(number);
          }
          used.forEach(other -> other.add(-1));
        });
  }
}
