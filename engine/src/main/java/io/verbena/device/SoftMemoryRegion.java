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

/** A memory region. */
final class SoftMemoryRegion implements MemoryRegion, Ownership.Owned {
  private final SoftDevice device;
  private final @Nullable Arena owned;
  private volatile SegmentRegistration registration;
  private volatile KeyedRegion region;
  private SoftProtectionDomain domain;
  private boolean closed;

  private SoftMemoryRegion(SoftProtectionDomain domain, SegmentRegistration what, @Nullable Arena owned) {
    domain.references.checkOpen();
    this.device = domain.device();
    Memory memory = device.driver.memoryOf(what.memory());
    device.quota(Limit.MEMORY_REGIONS).take();
    domain.references.add(1);
    this.domain = domain;
    this.registration = what;
    this.owned = owned;
    this.region =
        device.regions.add(
            domain,
            what.address(),
            what.memory().byteSize(),
            AccessMask.of(what.access()),
            memory,
            0);
    if (owned != null) {
      device.allocated.add(this);
    }
  }

  /** Registers memory. The region closes {@code owned}, if there is one, when it is closed. */
  static SoftMemoryRegion register(
      SoftProtectionDomain domain, SegmentRegistration what, @Nullable Arena owned) {
    return domain.device().call(() -> new SoftMemoryRegion(domain, what, owned));
  }

  @Override
  public void reregister(ProtectionDomain to, MemorySegment memory, Access... access) {
    SoftProtectionDomain target = Ownership.own(device, SoftProtectionDomain.class, "domain", to);
    SegmentRegistration what = SegmentRegistration.of(memory, access).within(owned);
    device.run(
        () -> {
          target.references.checkOpen();
          if (closed) {
            throw VerbsErrors.closed("The region is closed.");
          }
          region =
              device.regions.replace(
                  region,
                  target,
                  what.address(),
                  memory.byteSize(),
                  AccessMask.of(what.access()),
                  device.driver.memoryOf(memory));
          registration = what;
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
    return registration.memory();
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
    return registration.access();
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
