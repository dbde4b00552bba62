package io.verbena.device;

import io.verbena.engine.NumberTable;
import io.verbena.qp.Inbox;
import io.verbena.verbs.CompletionQueue;
import io.verbena.verbs.Limit;
import io.verbena.verbs.ProtectionDomain;
import io.verbena.verbs.QueuePair;
import io.verbena.verbs.SharedReceiveQueue;
import io.verbena.verbs.XrcDomain;
import java.util.random.RandomGenerator;

/** An XRC domain. */
final class SoftXrcDomain implements XrcDomain {
  final Users users;

  private final SoftDevice device;
  private final NumberTable<Inbox> inboxes;

  /** Called inside the first engine. */
  SoftXrcDomain(SoftDevice device, RandomGenerator random) {
    this.device = device;
    this.users = new Users(device, Limit.XRC_DOMAINS, "XRC domain", "queue pairs or shared queues");
    this.inboxes = new NumberTable<>(random);
  }

  /** Returns the number by which senders name a new shared queue. */
  int add(Inbox inbox) {
    int[] chosen = new int[1];
    inboxes.add(
        number -> {
          chosen[0] = number;
          return inbox;
        });
    return chosen[0];
  }

  void remove(int number) {
    inboxes.remove(number);
    device.loops.quiesce();
  }

  @Override
  public QueuePair createQueuePair() {
    return device.call(() -> QueuePairs.createXrcReceiver(device, users, inboxes::get));
  }

  @Override
  public SharedReceiveQueue createSharedReceiveQueue(
      ProtectionDomain domain, CompletionQueue completions, int depth, int maxEntries) {
    SoftDomain own = Handles.own(device, SoftDomain.class, "domain", domain);
    SoftCompletionQueue queue =
        Handles.own(device, SoftCompletionQueue.class, "completions", completions);
    return device.call(() -> new SoftSharedQueue(own, depth, maxEntries, this, queue));
  }

  @Override
  public void close() {
    users.close(() -> {});
  }
}
