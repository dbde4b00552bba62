package io.verbena.device;

import static java.util.Objects.requireNonNull;

import io.verbena.link.Route;
import io.verbena.memory.AccessMask;
import io.verbena.memory.KeyedRegion;
import io.verbena.memory.Memory;
import io.verbena.memory.MemoryAccessor;
import io.verbena.qp.QpContext;
import io.verbena.queue.ReceiveQueue;
import io.verbena.spi.VerbsErrors;
import io.verbena.verbs.Access;
import io.verbena.verbs.AddressVector;
import io.verbena.verbs.Advice;
import io.verbena.verbs.AsyncEvent;
import io.verbena.verbs.DeviceOptions;
import io.verbena.verbs.Limit;
import io.verbena.verbs.MemoryRegion;
import io.verbena.verbs.MemoryWindow;
import io.verbena.verbs.ProtectionDomain;
import io.verbena.verbs.QueuePair;
import io.verbena.verbs.QueuePairOptions;
import io.verbena.verbs.QueuePairType;
import io.verbena.verbs.SharedReceiveQueue;
import io.verbena.verbs.Slice;
import io.verbena.verbs.ThreadDomain;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A protection domain, which makes the regions, windows and queues that belong to it. */
public final class SoftProtectionDomain implements ProtectionDomain, SameDeviceCheck.Owned {

  final ReferenceCount references;

  private final SoftDevice device;
  private final SoftProtectionDomain protection;
  private final @Nullable SoftThreadDomain threads;
  private final List<ReferenceCount> used = new ArrayList<>();

  /** Called inside the first engine. */
  SoftProtectionDomain(SoftDevice device) {
    this(device, null, null);
  }

  /** A parent domain has a {@code base}. */
  private SoftProtectionDomain(
      SoftDevice device, @Nullable SoftProtectionDomain base, @Nullable SoftThreadDomain threads) {
    this.device = device;
    this.protection = base == null ? this : base;
    this.threads = threads;
    if (base != null) {
      used.add(base.references);
    }
    if (threads != null) {
      used.add(threads.references);
    }
    used.forEach(ReferenceCount::checkOpen);
    this.references =
        new ReferenceCount(
            device,
            Limit.PROTECTION_DOMAINS,
            "protection domain",
            "regions, windows, queue pairs, shared queues or parent domains");
    used.forEach(other -> other.add(1));
  }

  /**
   * The domain that keys are checked against: this one, or the one that a parent domain was made
   * from.
   */
  SoftProtectionDomain protection() {
    return protection;
  }

  /** The index of the event loop for a new queue pair. Called inside the first engine. */
  int loopFor(QueuePairType type) {
    return threads == null ? device.loops.assign(type) : threads.loopFor(type);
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
  public MemoryRegion registerAddressSpace(Access... access) {
    RegionAttributes what = RegionAttributes.ofAddressSpace(EnumSet.of(Access.ON_DEMAND, access));
    return register(device.driver.addressSpace(), what);
  }

  @Override
  public void advise(Advice advice, Slice... slices) {
    for (Slice slice : slices) {
      SoftMemoryRegion own =
          SameDeviceCheck.own(device, SoftMemoryRegion.class, "the region", slice.region());
      long address = own.address() + slice.offset();
      KeyedRegion region = findAdvised(advice, own.lkey(), address, slice.length());
      try {
        if (advice != Advice.PREFETCH_NO_FAULT) {
          region
              .memory()
              .prefetch(region.offsetOf(address), slice.length(), advice == Advice.PREFETCH_WRITE);
        }
      } catch (Memory.Fault e) {
        throw VerbsErrors.invalid("Cannot prefetch: " + e.getMessage() + ".");
      }
    }
  }

  /** Finds the region that some advice is for, and refuses one that cannot take it. */
  public KeyedRegion findAdvised(Advice advice, int key, long address, long length) {
    device.checkUsable();
    references.checkOpen();
    MemoryAccessor accessor = new MemoryAccessor(protection);
    int rights =
        AccessMask.ON_DEMAND
            | (requireNonNull(advice) == Advice.PREFETCH_WRITE ? AccessMask.LOCAL_WRITE : 0);
    KeyedRegion region = device.regions.find(accessor, key, address, length, rights);
    if (region == null) {
      throw VerbsErrors.invalid(
          "Cannot prefetch: "
              + device.regions.explain(accessor, key, address, length, rights)
              + ".");
    }
    return region;
  }

  @Override
  public SoftProtectionDomain allocateParentDomain(ThreadDomain threads) {
    return parentWith(SameDeviceCheck.own(device, SoftThreadDomain.class, "threads", threads));
  }

  /** Makes a parent domain, which in C need have no thread domain. */
  public SoftProtectionDomain parentWith(@Nullable SoftThreadDomain threads) {
    if (!equals(protection)) {
      throw VerbsErrors.invalid(
          "The domain is a parent domain itself. Use the protection domain that it was made from.");
    }
    return device.call(() -> new SoftProtectionDomain(device, this, threads));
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
      references.close(() -> used.forEach(other -> other.add(-1)));
    }
  }
}
