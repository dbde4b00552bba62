package io.verbena.device;

import io.verbena.qp.ReceiveTarget;
import io.verbena.resource.NumberTable;
import io.verbena.verbs.CompletionQueue;
import io.verbena.verbs.Limit;
import io.verbena.verbs.ProtectionDomain;
import io.verbena.verbs.QueuePair;
import io.verbena.verbs.SharedReceiveQueue;
import io.verbena.verbs.XrcDomain;
import java.util.random.RandomGenerator;

/** An XRC domain. */
final class SoftXrcDomain implements XrcDomain {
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
    return device.call(() -> QueuePairFactory.xrcReceiver(device, references, receiveTargets::get));
  }

  @Override
  public SharedReceiveQueue createSharedReceiveQueue(
      ProtectionDomain domain, CompletionQueue completions, int depth, int maxEntries) {
    SoftProtectionDomain own =
        SameDeviceCheck.own(device, SoftProtectionDomain.class, "domain", domain);
    SoftCompletionQueue queue =
        SameDeviceCheck.own(device, SoftCompletionQueue.class, "completions", completions);
    return device.call(
        () ->
            new SoftSharedReceiveQueue(
                own, QueuePairFactory.sharedHeapQueue(depth, maxEntries), null, this, queue));
  }

  @Override
  public void close() {
    references.close(() -> {});
  }
}
