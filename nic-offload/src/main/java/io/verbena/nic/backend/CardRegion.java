package io.verbena.nic.backend;

import static io.verbena.nic.abi.Codes.EBUSY;
import static io.verbena.nic.abi.Codes.EINVAL;
import static io.verbena.nic.abi.Codes.IBV_ACCESS_ZERO_BASED;
import static io.verbena.nic.abi.Codes.IBV_REREG_MR_CHANGE_ACCESS;
import static io.verbena.nic.abi.Codes.IBV_REREG_MR_CHANGE_PD;
import static io.verbena.nic.abi.Codes.IBV_REREG_MR_CHANGE_TRANSLATION;

import io.verbena.device.Registration;
import io.verbena.engine.Refusal;
import io.verbena.nic.abi.Calls;
import io.verbena.nic.abi.Ibv;
import io.verbena.nic.abi.Library;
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
final class CardRegion extends Resource implements MemoryRegion {
  /** Drivers refuse an empty region, so one gets this byte, with no rights to it. */
  private static final MemorySegment NOTHING = Arena.global().allocate(1);

  private final @Nullable Arena owned;
  private volatile Registration what;
  private volatile int lkey;
  private volatile int rkey;

  /** The region closes {@code owned}, if there is one, when it is closed. */
  CardRegion(CardDomain domain, Registration what, @Nullable Arena owned) {
    super(domain.device, Kind.REGION, register(domain, what), List.of(domain));
    this.owned = owned;
    this.what = what;
    readKeys();
  }

  private static long register(CardDomain domain, Registration what) {
    domain.checkOpen();
    int access = accessOf(what);
    MemorySegment memory = memoryOf(what);
    return Library.VERBS
        .call(
            "ibv_reg_mr_iova2",
            domain.pointer,
            memory.address(),
            memory.byteSize(),
            what.memory().byteSize() == 0 ? memory.address() : what.address(),
            access)
        .pointer(
            "register %d bytes as address 0x%x"
                .formatted(what.memory().byteSize(), what.address()));
  }

  private static MemorySegment memoryOf(Registration what) {
    return what.memory().byteSize() == 0 ? NOTHING : what.memory();
  }

  private static int accessOf(Registration what) {
    if (!what.memory().isNative()) {
      throw Refusal.unsupported(
          "Cannot register a heap segment: the collector moves it, and a card cannot follow. Use"
              + " Device.allocate(), Arena.ofShared() or Arena.ofAuto().");
    }
    // The address, which is 0, already says that a region is zero-based.
    int access = Meanings.code(what.access()) & ~IBV_ACCESS_ZERO_BASED;
    return what.memory().byteSize() == 0 ? 0 : access;
  }

  private void readKeys() {
    lkey = Ibv.Mr.LKEY.getInt(pointer);
    rkey = Ibv.Mr.RKEY.getInt(pointer);
    device.regions.put(lkey, what);
  }

  @Override
  public void reregister(ProtectionDomain to, MemorySegment memory, Access... access) {
    Registration next = Registration.of(memory, access).within(owned);
    if (next.address() != memory.address()) {
      throw Refusal.unsupported("libibverbs cannot reregister as ZERO_BASED. Register anew.");
    }
    int rights = accessOf(next);
    boolean moves =
        next.address() != address() || !memory.equals(segment()) || memory.byteSize() != length();
    int changes =
        IBV_REREG_MR_CHANGE_PD
            | IBV_REREG_MR_CHANGE_ACCESS
            | (moves ? IBV_REREG_MR_CHANGE_TRANSLATION : 0);
    MemorySegment pinned = memoryOf(next);
    run(
        () -> {
          CardDomain domain = own(device, CardDomain.class, "domain", to);
          Library.VERBS
              .call(
                  "ibv_rereg_mr",
                  pointer,
                  changes,
                  domain.pointer,
                  pinned.address(),
                  pinned.byteSize(),
                  rights)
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
    int error = Library.VERBS.call("ibv_dereg_mr", pointer).error();
    if (error == EBUSY || error == EINVAL) {
      throw Refusal.busy("A window is still bound to the region. Invalidate or close it first.");
    }
    if (error != 0) {
      throw Calls.refusal("deregister a region", error);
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
