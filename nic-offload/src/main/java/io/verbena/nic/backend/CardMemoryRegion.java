package io.verbena.nic.backend;

import static io.verbena.linux.Errno.EBUSY;
import static io.verbena.linux.Errno.EINVAL;
import static io.verbena.nic.abi.IbvConstants.IBV_ACCESS_ZERO_BASED;
import static io.verbena.nic.abi.IbvConstants.IBV_REREG_MR_CHANGE_ACCESS;
import static io.verbena.nic.abi.IbvConstants.IBV_REREG_MR_CHANGE_PD;
import static io.verbena.nic.abi.IbvConstants.IBV_REREG_MR_CHANGE_TRANSLATION;
import static io.verbena.nic.abi.RdmaLibrary.VERBS;

import io.verbena.device.SegmentRegistration;
import io.verbena.loop.SegmentMemory;
import io.verbena.nic.abi.CallResult;
import io.verbena.nic.abi.IbvStructs;
import io.verbena.spi.VerbsErrors;
import io.verbena.verbs.Access;
import io.verbena.verbs.MemoryRegion;
import io.verbena.verbs.ProtectionDomain;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A memory region. Holding its segment keeps an automatic arena from being freed under the card.
 */
final class CardMemoryRegion extends IbvObject implements MemoryRegion {
  /** Drivers refuse an empty region, so one gets this byte, with no rights to it. */
  private static final MemorySegment NOTHING = Arena.global().allocate(1);

  private final @Nullable Arena owned;
  private volatile SegmentRegistration what;
  private volatile int lkey;
  private volatile int rkey;

  /** The region closes {@code owned}, if there is one, when it is closed. */
  CardMemoryRegion(CardProtectionDomain domain, SegmentRegistration what, @Nullable Arena owned) {
    super(domain.device, Kind.REGION, register(domain, what), List.of(domain));
    this.owned = owned;
    this.what = what;
    readKeys();
  }

  private static long register(CardProtectionDomain domain, SegmentRegistration what) {
    domain.checkOpen();
    int access = accessOf(what);
    MemorySegment memory = memoryOf(what);
    long bytes = what.memory().byteSize();
    long address = bytes == 0 ? memory.address() : what.address();
    return VERBS
        .call(
            "ibv_reg_mr_iova2",
            domain.pointer,
            memory.address(),
            memory.byteSize(),
            address,
            access)
        .pointer("register %d bytes as address 0x%x".formatted(bytes, what.address()));
  }

  private static MemorySegment memoryOf(SegmentRegistration what) {
    return what.memory().byteSize() == 0 ? NOTHING : what.memory();
  }

  private static int accessOf(SegmentRegistration what) {
    SegmentMemory.checkShared(what.memory());
    if (!what.memory().isNative()) {
      throw VerbsErrors.unsupported(
          "Cannot register a heap segment: the collector moves it, and a card cannot follow. Use"
              + " Device.allocate(), Arena.ofShared() or Arena.ofAuto().");
    }
    // The address, which is 0, already says that a region is zero-based.
    int access = IbvCodes.code(what.access()) & ~IBV_ACCESS_ZERO_BASED;
    return what.memory().byteSize() == 0 ? 0 : access;
  }

  private void readKeys() {
    lkey = IbvStructs.Mr.LKEY.getInt(pointer);
    rkey = IbvStructs.Mr.RKEY.getInt(pointer);
    device.regions.put(lkey, what);
  }

  @Override
  public void reregister(ProtectionDomain to, MemorySegment memory, Access... access) {
    SegmentRegistration next = SegmentRegistration.of(memory, access).within(owned);
    if (next.address() != memory.address()) {
      throw VerbsErrors.unsupported("libibverbs cannot reregister as ZERO_BASED. Register anew.");
    }
    int rights = accessOf(next);
    boolean moves =
        next.address() != address() || !memory.equals(segment()) || memory.byteSize() != length();
    int changes =
        IBV_REREG_MR_CHANGE_PD
            | IBV_REREG_MR_CHANGE_ACCESS
            | (moves ? IBV_REREG_MR_CHANGE_TRANSLATION : 0);
    long start = memoryOf(next).address();
    long bytes = memoryOf(next).byteSize();
    run(
        () -> {
          CardProtectionDomain domain = own(device, CardProtectionDomain.class, "domain", to);
          VERBS
              .call("ibv_rereg_mr", pointer, changes, domain.pointer, start, bytes, rights)
              .check("reregister a region");
          device.regions.remove(lkey);
          what = next;
          readKeys();
          use(List.of(domain));
        });
  }

  @Override
  public MemorySegment segment() {
    return what.memory();
  }

  @Override
  public long address() {
    return what.address();
  }

  @Override
  public long length() {
    return what.memory().byteSize();
  }

  @Override
  public int lkey() {
    return lkey;
  }

  @Override
  public int rkey() {
    return rkey;
  }

  @Override
  public Set<Access> access() {
    return what.access();
  }

  @Override
  void destroy() {
    int error = VERBS.call("ibv_dereg_mr", pointer).error();
    if (error == EBUSY || error == EINVAL) {
      throw VerbsErrors.busy(
          "A window is still bound to the region. Invalidate or close it first.");
    }
    if (error != 0) {
      throw CallResult.refusal("deregister a region", error);
    }
  }

  @Override
  void destroyed() {
    device.regions.remove(lkey);
    if (owned != null) {
      owned.close();
    }
  }
}
