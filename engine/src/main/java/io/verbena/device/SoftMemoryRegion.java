package io.verbena.device;

import io.verbena.memory.AccessMask;
import io.verbena.memory.KeyedRegion;
import io.verbena.memory.Memory;
import io.verbena.spi.VerbsErrors;
import io.verbena.verbs.Access;
import io.verbena.verbs.Limit;
import io.verbena.verbs.MemoryRegion;
import io.verbena.verbs.ProtectionDomain;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/** A memory region, over the memory of a Java program or of another process. */
public final class SoftMemoryRegion implements MemoryRegion, SameDeviceCheck.Owned {
  private final SoftDevice device;
  private final @Nullable Arena owned;
  private volatile MemorySegment segment;
  private volatile Set<Access> access;
  private volatile KeyedRegion region;
  private SoftProtectionDomain domain;
  private boolean closed;

  /** Called inside the first engine. The region starts at {@code offset} in {@code memory}. */
  SoftMemoryRegion(
      SoftProtectionDomain domain,
      RegionAttributes what,
      Memory memory,
      long offset,
      MemorySegment segment,
      @Nullable Arena owned) {
    domain.references.checkOpen();
    this.device = domain.device();
    device.quota(Limit.MEMORY_REGIONS).take();
    domain.references.add(1);
    this.domain = domain;
    this.segment = segment;
    this.access = what.access();
    this.owned = owned;
    this.region =
        device.regions.add(
            domain.protection(),
            what.address(),
            what.length(),
            AccessMask.of(what.access()),
            memory,
            offset);
    if (owned != null) {
      device.allocated.add(this);
    }
  }

  /** Registers memory. The region closes {@code owned}, if there is one, when it is closed. */
  static SoftMemoryRegion register(
      SoftProtectionDomain domain, SegmentRegistration what, @Nullable Arena owned) {
    Memory plain = domain.device().driver.memoryOf(what.memory());
    Memory memory = owned == null ? plain : plain.pinned();
    return domain
        .device()
        .call(
            () -> new SoftMemoryRegion(domain, what.attributes(), memory, 0, what.memory(), owned));
  }

  @Override
  public void reregister(ProtectionDomain to, MemorySegment memory, Access... access) {
    SoftProtectionDomain target =
        SameDeviceCheck.own(device, SoftProtectionDomain.class, "domain", to);
    SegmentRegistration what = SegmentRegistration.of(memory, access).within(owned);
    replace(target, what.attributes(), device.driver.memoryOf(memory), 0, memory);
  }

  /**
   * Registers the memory of another process in place of the old, by that process's own addresses.
   */
  public void reregister(SoftProtectionDomain to, Memory memory, RegionAttributes what) {
    replace(to, what, memory, what.start(), MemorySegment.NULL);
  }

  private void replace(
      SoftProtectionDomain target,
      RegionAttributes what,
      Memory memory,
      long offset,
      MemorySegment bytes) {
    device.run(
        () -> {
          target.references.checkOpen();
          if (closed) {
            throw VerbsErrors.closed("The region is closed.");
          }
          region =
              device.regions.replace(
                  region,
                  target.protection(),
                  what.address(),
                  what.length(),
                  AccessMask.of(what.access()),
                  memory,
                  offset);
          segment = bytes;
          this.access = what.access();
          domain.references.add(-1);
          domain = target;
          domain.references.add(1);
          device.loops.quiesce();
        });
  }

  @Override
  public SoftDevice device() {
    return device;
  }

  @Override
  public MemorySegment segment() {
    return segment;
  }

  @Override
  public long address() {
    return region.address();
  }

  @Override
  public long length() {
    return region.length();
  }

  @Override
  public int lkey() {
    return region.key();
  }

  @Override
  public int rkey() {
    return region.key();
  }

  @Override
  public Set<Access> access() {
    return access;
  }

  @Override
  public void close() {
    AtomicBoolean first = new AtomicBoolean();
    device.runLocked(
        () -> {
          if (!closed) {
            if (device.isUsable()) {
              device.regions.remove(region);
            }
            closed = true;
            first.set(true);
            device.quota(Limit.MEMORY_REGIONS).giveBack();
            device.allocated.remove(this);
            domain.references.add(-1);
            device.loops.quiesce();
          }
        });
    if (owned != null && first.get()) {
      owned.close();
    }
  }
}
