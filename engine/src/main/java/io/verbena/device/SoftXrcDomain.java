package io.verbena.device;

import io.verbena.qp.QpContext;
import io.verbena.qp.ReceiveTarget;
import io.verbena.queue.ReceiveQueue;
import io.verbena.resource.NumberTable;
import io.verbena.verbs.AsyncEvent;
import io.verbena.verbs.CompletionQueue;
import io.verbena.verbs.Limit;
import io.verbena.verbs.ProtectionDomain;
import io.verbena.verbs.QueuePair;
import io.verbena.verbs.SharedReceiveQueue;
import io.verbena.verbs.XrcDomain;
import java.util.function.Consumer;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/** An XRC domain. */
public final class SoftXrcDomain implements XrcDomain {
  final ReferenceCount references;

  private final SoftDevice device;
  private final NumberTable<ReceiveTarget> receiveTargets;

  /** Called inside the first engine. */
  SoftXrcDomain(SoftDevice device, RandomGenerator random) {
    this.device = device;
    this.references =
        new ReferenceCount(device, Limit.XRC_DOMAINS, "XRC domain", "queue pairs or shared queues");
    this.receiveTargets = new NumberTable<>(random);
  }

  /** Returns the number by which senders name a new shared queue. */
  int add(ReceiveTarget receiveTarget) {
    int[] chosen = new int[1];
    receiveTargets.add(
        number -> {
          chosen[0] = number;
          return receiveTarget;
        });
    return chosen[0];
  }

  void remove(int number) {
    receiveTargets.remove(number);
    device.loops.quiesce();
  }

  @Override
  public QueuePair createQueuePair() {
    return createQueuePair(null);
  }

  /** Makes a receiver whose events go to the device's if not to {@code listener}. */
  public SoftQueuePair createQueuePair(QpContext.@Nullable Owner listener) {
    return device.call(
        () -> QueuePairFactory.xrcReceiver(device, references, receiveTargets::get, listener));
  }

  @Override
  public SharedReceiveQueue createSharedReceiveQueue(
      ProtectionDomain domain, CompletionQueue completions, int depth, int maxEntries) {
    SoftProtectionDomain own =
        SameDeviceCheck.own(device, SoftProtectionDomain.class, "domain", domain);
    SoftCompletionQueue queue =
        SameDeviceCheck.own(device, SoftCompletionQueue.class, "completions", completions);
    return createSharedReceiveQueue(
        own, queue, QueuePairFactory.sharedHeapQueue(depth, maxEntries), null);
  }

  /** Makes a shared queue on a front's own storage, as {@link SoftProtectionDomain} does. */
  public SoftSharedReceiveQueue createSharedReceiveQueue(
      SoftProtectionDomain domain,
      SoftCompletionQueue completions,
      ReceiveQueue storage,
      @Nullable Consumer<AsyncEvent.Type> listener) {
    return device.call(
        () -> new SoftSharedReceiveQueue(domain, storage, listener, this, completions));
  }

  @Override
  public void close() {
    references.close(() -> {});
  }
}
