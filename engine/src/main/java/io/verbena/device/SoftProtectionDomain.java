package io.verbena.device;

import static java.util.Objects.requireNonNull;

import io.verbena.link.Route;
import io.verbena.verbs.Access;
import io.verbena.verbs.AddressHandle;
import io.verbena.verbs.AddressVector;
import io.verbena.verbs.Limit;
import io.verbena.verbs.MemoryRegion;
import io.verbena.verbs.MemoryWindow;
import io.verbena.verbs.ProtectionDomain;
import io.verbena.verbs.QueuePair;
import io.verbena.verbs.QueuePairOptions;
import io.verbena.verbs.SharedReceiveQueue;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.Set;

/** A protection domain. */
final class SoftProtectionDomain implements ProtectionDomain, Ownership.Owned {
  /** A path that has been checked. */
  record Handle(SoftProtectionDomain domain, AddressVector path, Route route)
      implements AddressHandle {}

  final ReferenceCount references;

  private final SoftDevice device;

  /** Called inside the first engine. */
  SoftProtectionDomain(SoftDevice device) {
    this.device = device;
    this.references =
        new ReferenceCount(
            device,
            Limit.PROTECTION_DOMAINS,
            "protection domain",
            "regions, windows, queue pairs or shared queues");
  }

  @Override
  public SoftDevice device() {
    return device;
  }

  @Override
  public MemoryRegion register(MemorySegment memory, Access... access) {
    return SoftMemoryRegion.register(this, SegmentRegistration.of(memory, access), null);
  }

  @Override
  public MemoryRegion register(MemorySegment memory, long address, Access... access) {
    return SoftMemoryRegion.register(
        this, new SegmentRegistration(memory, address, Set.copyOf(List.of(access))), null);
  }

  @Override
  public MemoryWindow allocateWindow(MemoryWindow.Type type) {
    return device.call(() -> new SoftMemoryWindow(this, requireNonNull(type)));
  }

  @Override
  public AddressHandle createAddressHandle(AddressVector path) {
    device.checkUsable();
    references.checkOpen();
    return new Handle(this, path, device.port().route(path));
  }

  @Override
  public SharedReceiveQueue createSharedReceiveQueue(int depth, int maxEntries) {
    return device.call(() -> new SoftSharedReceiveQueue(this, depth, maxEntries, null, null));
  }

  @Override
  public QueuePair createQueuePair(QueuePairOptions options) {
    return device.call(() -> QueuePairFactory.create(this, options));
  }

  @Override
  public void close() {
    if (!equals(device.defaultDomain())) {
      references.close(() -> {});
    }
  }
}
