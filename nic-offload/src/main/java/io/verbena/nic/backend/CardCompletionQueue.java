package io.verbena.nic.backend;

import static io.verbena.nic.abi.RdmaLibrary.VERBS;
import static java.util.Objects.requireNonNull;

import io.netty.util.collection.IntObjectHashMap;
import io.verbena.linux.NativeCalls;
import io.verbena.nic.abi.IbvStructs;
import io.verbena.nic.abi.IbvWorkStructs;
import io.verbena.queue.Cqe;
import io.verbena.queue.EntryRing;
import io.verbena.spi.VerbsErrors;
import io.verbena.verbs.CompletionQueue;
import io.verbena.verbs.CompletionStatus;
import io.verbena.verbs.Limit;
import io.verbena.verbs.WorkCompletion;
import io.verbena.wait.ThreadScheduler;
import io.verbena.wait.WaitQueue;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A completion queue. libibverbs cannot look at a completion without taking it, so those that a
 * wait has found are held here until they are polled.
 */
final class CardCompletionQueue extends IbvObject implements CompletionQueue {
  private static final int BATCH = 32;

  /** Room for the completions that free unsignalled sends, which the program does not count on. */
  private static final int SPARE_ENTRIES = 64;

  private static final int EMPTY_POLLS_PER_YIELD = 256;

  final CompletionNotifier notifications;

  /** Takes every completion of a connection of the convenient layer; else the program polls. */
  private final @Nullable Consumer<WorkCompletion> handler;

  private final MemorySegment pollVerb;

  private final MemorySegment batch =
      Arena.ofAuto().allocate((long) BATCH * IbvWorkStructs.Wc.STRUCT.size(), Long.BYTES);
  private final IntObjectHashMap<OutstandingRequests> workQueues = new IntObjectHashMap<>();
  private final EntryRing<Cqe> held = new EntryRing<>(BATCH, Cqe::new);
  private final WaitQueue signal = new WaitQueue();

  private final BooleanSupplier ready = this::isReady;
  private volatile int capacity;
  private volatile boolean any;
  private volatile boolean overrun;

  /** How many held completions reach to the last that is, or may be, solicited or an error. */
  private volatile int urgent;

  private int emptyPolls;

  CardCompletionQueue(CardDevice device, int entries, @Nullable Consumer<WorkCompletion> handler) {
    super(device, Kind.COMPLETION_QUEUE, create(device, entries), List.of());
    this.handler = handler;
    capacity = entries;
    pollVerb = device.card.verb(IbvStructs.Context.POLL_CQ);
    notifications = new CompletionNotifier(this);
  }

  private static long create(CardDevice device, int entries) {
    long size = withSpare(device, entries, 1);
    return VERBS
        .call("ibv_create_cq", device.card.context, size, 0, device.watcher.channel, 0)
        .pointer("make a completion queue of " + entries + " entries");
  }

  private static long withSpare(CardDevice device, int entries, int least) {
    long most = device.limit(Limit.COMPLETION_QUEUE_ENTRIES);
    return Math.min(
        most, (long) VerbsErrors.checkRange("entries", entries, least, most) + SPARE_ENTRIES);
  }

  boolean isOfConnection() {
    return handler != null;
  }

  synchronized void adopt(OutstandingRequests queue) {
    workQueues.put(queue.id(), queue);
  }

  /** Takes a work queue's requests from the card for good, and if asked completes them FLUSHED. */
  synchronized void disown(OutstandingRequests queue, @Nullable String flushed) {
    workQueues.remove(queue.id());
    while (queue.owner != null && queue.abandonOne(device.clockNanos(), next())) {
      if (flushed != null) {
        next().withStatus(CompletionStatus.FLUSHED, flushed);
        publish();
      }
    }
    wake();
  }

  /** The holder for the next completion. */
  private Cqe next() {
    if (held.free() == 0) {
      held.resize(2 * held.capacity());
    }
    return held.get(held.size());
  }

  private void publish() {
    Cqe completion = next();
    if (handler != null) {
      handler.accept(completion);
      return;
    }
    held.publish(1);
    if (completion.status() != CompletionStatus.SUCCESS) {
      urgent = held.size();
    }
  }

  /** Takes up to {@code most} completions from the card. Returns whether it may have more. */
  private boolean fetch(int most) {
    int count =
        isClosed() || overrun
            ? 0
            : NativeCalls.bare(pollVerb, pointer, most, batch.address(), 0, 0);
    long now = count > 0 ? device.clockNanos() : 0;
    for (int index = 0; index < count; index++) {
      long completion = batch.address() + (long) index * IbvWorkStructs.Wc.STRUCT.size();
      OutstandingRequests queue =
          workQueues.get(OutstandingRequests.queueOf(IbvWorkStructs.Wc.WR_ID.get(completion)));
      if (queue != null && queue.translate(completion, now, next())) {
        publish();
      }
    }
    if (count < 0) {
      overrun = true;
    }
    return count == most;
  }

  /** Takes what the card has, as far as the capacity goes, and tells those who wait. */
  void drain() {
    drain(capacity);
  }

  /** Takes all that the card has, for a queue pair that is about to lose what is not taken. */
  void drainAll() {
    drain(Integer.MAX_VALUE);
  }

  private synchronized void drain(int most) {
    boolean more = true;
    while (more && held.size() < most) {
      more = fetch(BATCH);
    }
    wake();
  }

  synchronized void wake() {
    any = held.size() > 0;
    signal.wakeAll();
    if (isReady()) {
      notifications.onReady();
    }
  }

  @Override
  public void notifyOnce(Runnable callback) {
    notifications.notifyOnce(callback);
  }

  @Override
  public boolean poll(WorkCompletion into) {
    boolean found;
    synchronized (this) {
      found = take(requireNonNull(into), 1);
    }
    return found || idle();
  }

  @Override
  public int poll(WorkCompletion[] into) {
    int count = 0;
    synchronized (this) {
      // A batch that was not full has emptied the card's queue.
      while (count < into.length
          && (held.size() > 0 || count % BATCH == 0)
          && take(into[count], into.length - count)) {
        count++;
      }
    }
    if (count == 0) {
      idle();
    }
    return count;
  }

  private boolean take(WorkCompletion into, int wanted) {
    boolean more = true;
    while (more && held.size() == 0) {
      more = fetch(Math.min(wanted, BATCH));
    }
    if (held.size() == 0) {
      return false;
    }
    ((Cqe) into).copyOf(held.remove());
    int before = urgent;
    if (before > 0) {
      urgent = before - 1;
    }
    if (any && held.size() == 0) {
      any = false;
    }
    if (notifications.hasSleepers()) {
      drain(); // The card has no new event for what it holds already.
    }
    return true;
  }

  @SuppressWarnings("ThreadPriorityCheck")
  private boolean idle() {
    checkAlive();
    if (++emptyPolls % EMPTY_POLLS_PER_YIELD == 0) {
      Thread.yield();
    }
    return false;
  }

  private boolean hasEnded() {
    return overrun || isClosed() || !device.isUsable();
  }

  private boolean isReady() {
    return any || hasEnded();
  }

  private void checkAlive() {
    checkOpen();
    if (overrun) {
      throw VerbsErrors.closed(
          ("A completion queue of %d entries has overrun or failed, and completions were lost. Make"
                  + " it as large as all the work queues that use it.")
              .formatted(capacity));
    }
  }

  @Override
  public boolean await(Duration timeout) throws InterruptedException {
    boolean found = notifications.await(signal, ready, ThreadScheduler.nanos(timeout));
    if (!any) {
      checkAlive();
    }
    return found;
  }

  /** A card does not say which receive was solicited, so after an event any of them may be. */
  synchronized void suspectReceives() {
    drain();
    for (int index = urgent; index < held.size(); index++) {
      WorkCompletion.Kind done = held.get(index).kind();
      if (done == WorkCompletion.Kind.RECEIVE
          || done == WorkCompletion.Kind.RECEIVE_WRITE_WITH_IMMEDIATE) {
        urgent = index + 1;
      }
    }
    signal.wakeAll();
  }

  @Override
  public boolean awaitSolicited(Duration timeout) throws InterruptedException {
    boolean found =
        notifications.awaitSolicited(
            signal, () -> urgent > 0 || hasEnded(), ThreadScheduler.nanos(timeout));
    if (urgent == 0) {
      checkAlive();
    }
    return found;
  }

  void onOverrun() {
    drain();
    overrun = true;
    wake();
  }

  @Override
  public int capacity() {
    return capacity;
  }

  @Override
  public void resize(int entries) {
    run(() -> resizeLocked(entries));
  }

  private synchronized void resizeLocked(int entries) {
    drain();
    long size = withSpare(device, entries, Math.max(1, held.size()));
    VERBS
        .call("ibv_resize_cq", pointer, size)
        .check("resize a completion queue to " + entries + " entries");
    capacity = entries;
  }

  @Override
  synchronized void exclusively(Runnable action) {
    action.run();
  }

  @Override
  void destroy() {
    VERBS.call("ibv_destroy_cq", pointer).check("destroy a completion queue");
  }

  @Override
  void destroyed() {
    wake();
  }
}
