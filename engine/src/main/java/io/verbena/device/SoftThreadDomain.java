package io.verbena.device;

import io.verbena.verbs.Limit;
import io.verbena.verbs.QueuePairType;
import io.verbena.verbs.ThreadDomain;

/** A thread domain, which keeps its connected queue pairs on one event loop. */
public final class SoftThreadDomain implements ThreadDomain, SameDeviceCheck.Owned {
  final ReferenceCount references;
  private final SoftDevice device;
  private final int loop;

  /** Called inside the first engine. */
  SoftThreadDomain(SoftDevice device) {
    this.device = device;
    loop = device.loops.assign(QueuePairType.RC);
    references =
        new ReferenceCount(device, Limit.PROTECTION_DOMAINS, "thread domain", "parent domains");
  }

  /** The index of the event loop for a new queue pair. */
  int loopFor(QueuePairType type) {
    return type == QueuePairType.UD ? device.loops.assign(type) : loop;
  }

  @Override
  public SoftDevice device() {
    return device;
  }

  @Override
  public void close() {
    references.close(() -> {});
  }
}
