package io.verbena.device;

import static java.util.Objects.requireNonNull;

import io.verbena.link.Route;
import io.verbena.memory.Memory;
import io.verbena.qp.QpContext;
import io.verbena.queue.ReceiveQueue;
import io.verbena.verbs.Access;
import io.verbena.verbs.AddressVector;
import io.verbena.verbs.AsyncEvent;
import io.verbena.verbs.DeviceOptions;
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
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A protection domain, which makes the regions, windows and queues that belong to it. */
public final class SoftProtectionDomain implements ProtectionDomain, SameDeviceCheck.Owned {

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

  /** Registers the memory of another process, by that process's own addresses. */
  public SoftMemoryRegion register(Memory memory, RegionAttributes what) {
    return device.call(
        () -> new SoftMemoryRegion(this, what, memory, what.start(), MemorySegment.NULL, null));
  }

  @Override
  public SoftMemoryWindow allocateWindow(MemoryWindow.Type type) {
    return device.call(() -> new SoftMemoryWindow(this, requireNonNull(type)));
  }

  @Override
  public SoftAddressHandle createAddressHandle(AddressVector path) {
    device.checkUsable();
    references.checkOpen();
    Route route = device.port().route(path);
    // A device on another UDP port gets its replies at the port that it sends from.
    if (device.port().udpPort() == DeviceOptions.ROCE_V2_PORT) {
      route.withOwnSourcePort(path.destination().hashCode() & 0xFFFFF);
    }
    return new SoftAddressHandle(this, path, route);
  }

  @Override
  public SharedReceiveQueue createSharedReceiveQueue(int depth, int maxEntries) {
    return createSharedReceiveQueue(QueuePairFactory.sharedHeapQueue(depth, maxEntries), null);
  }

  /**
   * Makes a shared queue on a front's own storage. Its events go to the device's if not to {@code
   * listener}.
   */
  public SoftSharedReceiveQueue createSharedReceiveQueue(
      ReceiveQueue storage, @Nullable Consumer<AsyncEvent.Type> listener) {
    return device.call(() -> new SoftSharedReceiveQueue(this, storage, listener, null, null));
  }

  @Override
  public QueuePair createQueuePair(QueuePairOptions options) {
    return device.call(() -> QueuePairFactory.onHeap(this, options));
  }

  /** Makes a queue pair on a front's own storage, which reports to {@code listener}. */
  public SoftQueuePair createQueuePair(QueuePairParts parts, QpContext.Owner listener) {
    return device.call(() -> QueuePairFactory.create(this, parts, listener));
  }

  @Override
  public void close() {
    if (!equals(device.defaultDomain())) {
      references.close(() -> {});
    }
  }
}
