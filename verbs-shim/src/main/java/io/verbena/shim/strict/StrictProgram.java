package io.verbena.shim.strict;

import static java.util.Objects.requireNonNull;

import io.verbena.memory.MemoryAccessor;
import io.verbena.memory.MemoryKeyTable;
import io.verbena.qp.QpContext;
import io.verbena.queue.CompletionSink;
import io.verbena.queue.ReceiveQueue;
import io.verbena.shim.ring.ControlPage;
import io.verbena.verbs.Attribute;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.IntSupplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A process under {@code verbena run --strict}, across all its open devices. Its monitor guards all
 * objects of this package that belong to it.
 *
 * <p>While it is being checked, each post, and each poll that finds something, waits for the
 * daemon. That is slow, so after its first requests a program is checked only for one stretch in
 * {@value #STRETCHES}. The uses of its keys are always checked.
 */
public final class StrictProgram {
  private static final long ALWAYS_CHECKED = 4096;
  private static final long STRETCH = 256;
  private static final long STRETCHES = 32;

  final StrictReport report;
  final SendBufferWatch buffers;
  final LeakList leaks = new LeakList();
  private final MemoryKeyTable keys;
  private final Set<StrictContext> contexts = new LinkedHashSet<>();
  private final Set<IntSupplier> channels = new HashSet<>();
  private final Map<Integer, StrictRegion> regionsByIndex = new HashMap<>();
  private final Map<CompletionSink, StrictCompletionQueue> completionQueues = new HashMap<>();
  private final Map<MemoryAccessor, StrictQueuePair> queuePairs = new HashMap<>();
  private final Set<Integer> queuePairNumbers = new HashSet<>();
  private long events;
  private boolean checking = true;
  private boolean ended;

  /** Takes the text of REQUEST_STRICT, and takes over the socket to its job, which may be -1. */
  public StrictProgram(String request, int supervisor, MemoryKeyTable keys) {
    this.keys = keys;
    report = new StrictReport(request, supervisor, this::announce);
    buffers = new SendBufferWatch(keys, report);
  }

  private void announce() {
    contexts.forEach(context -> context.control.announceNotes());
  }

  public synchronized StrictContext open(ControlPage control) {
    StrictContext context = new StrictContext(this, control);
    contexts.add(context);
    control.setChecked(checking);
    return context;
  }

  /** Follows an rdma_cm channel by its count of IDs. Returns what to run before it closes. */
  public synchronized Runnable openChannel(IntSupplier identifiers) {
    channels.add(identifiers);
    return () -> onClosed(identifiers);
  }

  private synchronized void onClosed(IntSupplier channel) {
    channels.remove(channel);
    leaks.count(LeakList.Kind.CM_ID, channel.getAsInt());
    finishIfOver();
  }

  void onClosed(StrictContext context) {
    contexts.remove(context);
    finishIfOver();
  }

  /** The process has ended. A child may still have its devices. */
  public synchronized void end() {
    ended = true;
    finishIfOver();
  }

  private void finishIfOver() {
    if (ended && contexts.isEmpty() && channels.isEmpty()) {
      leaks.take().forEach(report::addLeak);
      report.close();
    }
  }

  /**
   * A process with no supervisor is exiting. Lists its leaks, and returns whether it is to fail.
   */
  public synchronized boolean verdict() {
    contexts.forEach(StrictContext::nameLeaks);
    channels.forEach(channel -> leaks.count(LeakList.Kind.CM_ID, channel.getAsInt()));
    leaks.take().forEach(report::addLeak);
    return report.hasFindings();
  }

  /** The lines that the process is to print itself. */
  public synchronized List<String> takeLines() {
    return report.takeWaiting();
  }

  boolean isChecking() {
    return checking;
  }

  /** Counts a send request or a received message. */
  void countEvent() {
    if (checking != (++events < ALWAYS_CHECKED || events / STRETCH % STRETCHES == 0)) {
      checking = !checking;
      buffers.forgetAll();
      contexts.forEach(context -> context.control.setChecked(checking));
    }
  }

  boolean watchesBuffersOf(int key) {
    return checking && regionsByIndex.containsKey(key >>> 8);
  }

  synchronized void addRegion(int key) {
    StrictRegion region = new StrictRegion(this, keys, key);
    regionsByIndex.put(key >>> 8, region);
    keys.watch(key, region);
  }

  synchronized void removeRegion(int key) {
    regionsByIndex.remove(key >>> 8);
    buffers.forgetKey(key);
  }

  StrictRegion regionOf(int key) {
    return requireNonNull(regionsByIndex.get(key >>> 8));
  }

  synchronized void addCompletionQueue(CompletionSink queue, StrictCompletionQueue checked) {
    completionQueues.put(queue, checked);
  }

  synchronized void removeCompletionQueue(CompletionSink queue) {
    completionQueues.remove(queue);
  }

  synchronized @Nullable StrictCompletionQueue completionQueueOf(CompletionSink queue) {
    return completionQueues.get(queue);
  }

  private Stream<StrictCompletionQueue> completionQueuesOf(StrictQueuePair queuePair) {
    QpContext.Parts parts = queuePair.context.parts();
    return Stream.of(parts.sendCompletions(), parts.receiveTarget().completions())
        .flatMap(queue -> Stream.ofNullable(completionQueues.get(queue)));
  }

  synchronized void addQueuePair(StrictQueuePair queuePair) {
    queuePairs.put(queuePair.context.accessor(), queuePair);
    queuePairNumbers.add(queuePair.context.number());
    completionQueuesOf(queuePair).forEach(queue -> queue.users.add(queuePair));
  }

  synchronized void removeQueuePair(StrictQueuePair queuePair) {
    queuePairs.remove(queuePair.context.accessor());
    queuePairNumbers.remove(queuePair.context.number());
    completionQueuesOf(queuePair).forEach(queue -> queue.users.remove(queuePair));
    buffers.forget(queuePair);
  }

  @Nullable StrictQueuePair queuePairOf(MemoryAccessor accessor) {
    return queuePairs.get(accessor);
  }

  boolean isConnectedToItself(StrictQueuePair queuePair) {
    return queuePairNumbers.contains(
        queuePair.context.attributes().find(Attribute.DEST_QPN).orElse(0));
  }

  /** Whether all queue pairs of a shared receive queue have one completion queue for it. */
  boolean completesOnlyTo(ReceiveQueue shared, CompletionSink queue) {
    return queuePairs.values().stream()
        .map(queuePair -> queuePair.context.parts().receiveTarget())
        .allMatch(
            target -> !target.receives().equals(shared) || target.completions().equals(queue));
  }
}
