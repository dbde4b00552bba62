package io.verbena.device;

import io.verbena.memory.Region;
import io.verbena.verbs.Access;
import io.verbena.verbs.MemoryRegion;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/** A memory region. */
final class SoftRegion implements MemoryRegion {
  private final SoftDevice device;
  private final SoftDomain domain;
  private final Region region;
  private final MemorySegment segment;
  private final Set<Access> access;
  private final @Nullable Arena owned;
  private final AtomicBoolean closed = new AtomicBoolean();

  /** Called inside the engine. */
  SoftRegion(
      SoftDevice device,
      SoftDomain domain,
      Region region,
      MemorySegment segment,
      Set<Access> access,
      @Nullable Arena owned) {
    this.device = device;
    this.domain = domain;
    this.region = region;
    this.segment = segment;
    this.access = Set.copyOf(access);
    this.owned = owned;
    if (owned != null) {
      device.allocated.add(this);
    }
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
    if (closed.getAndSet(true)) {
      return;
    }
    device.always(
        () -> {
          device.regions.remove(region);
          device.regionQuota.giveBack();
          device.allocated.remove(this);
          domain.regionClosed();
        });
    if (owned != null) {
      owned.close();
    }
  }
}
