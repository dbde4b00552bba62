package io.verbena.nic.backend;

import static io.verbena.nic.abi.IbvConstants.IBV_ADVISE_MR_FLAG_FLUSH;
import static io.verbena.nic.abi.RdmaLibrary.VERBS;
import static java.util.Objects.requireNonNull;

import io.verbena.device.SegmentRegistration;
import io.verbena.link.UverbsCodes;
import io.verbena.linux.NativeMemory;
import io.verbena.nic.abi.IbvStructs.AhAttr;
import io.verbena.nic.abi.IbvStructs.ExtendedContext;
import io.verbena.nic.abi.IbvStructs.ParentDomainInitAttr;
import io.verbena.nic.abi.IbvWorkStructs.Sge;
import io.verbena.spi.VerbsErrors;
import io.verbena.verbs.Access;
import io.verbena.verbs.AddressHandle;
import io.verbena.verbs.AddressVector;
import io.verbena.verbs.Advice;
import io.verbena.verbs.MemoryRegion;
import io.verbena.verbs.MemoryWindow;
import io.verbena.verbs.ProtectionDomain;
import io.verbena.verbs.QueuePair;
import io.verbena.verbs.QueuePairOptions;
import io.verbena.verbs.SharedReceiveQueue;
import io.verbena.verbs.Slice;
import io.verbena.verbs.ThreadDomain;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.LongSupplier;

/** A protection domain. */
final class CardProtectionDomain extends IbvObject implements ProtectionDomain {
  record Handle(
      CardProtectionDomain domain,
      AddressVector path,
      long pointer,
      ByteBuffer attributes,
      AtomicBoolean closed)
      implements AddressHandle {
    @Override
    public void close() {
      if (!closed.getAndSet(true)) {
        synchronized (domain.device.lock) {
          domain.handles.release(attributes);
        }
      }
    }
  }

  /** An entry of a list has 32 bits for its length. */
  private static final long MOST_ADVISED_BYTES = 1L << 30;

  /** This domain, or the one that a parent domain was made from. */
  final CardProtectionDomain protection;

  private final SharedHandles handles =
      new SharedHandles(handle -> VERBS.call("ibv_destroy_ah", handle));

  CardProtectionDomain(CardDevice device) {
    super(device, Kind.PROTECTION_DOMAIN, allocate(device.card), List.of());
    protection = this;
  }

  private CardProtectionDomain(CardProtectionDomain base, CardThreadDomain threads) {
    super(base.device, Kind.PARENT_DOMAIN, allocateParent(base, threads), List.of(base, threads));
    protection = base;
  }

  private static long allocateParent(CardProtectionDomain base, CardThreadDomain threads) {
    base.checkOpen();
    if (!base.equals(base.protection)) {
      throw VerbsErrors.invalid(
          "The domain is a parent domain itself. Use the protection domain that it was made from.");
    }
    CardContext card = base.device.card;
    try (Arena arena = Arena.ofConfined()) {
      long attributes = ParentDomainInitAttr.STRUCT.allocate(arena);
      ParentDomainInitAttr.PD.set(attributes, base.pointer);
      ParentDomainInitAttr.TD.set(attributes, threads.pointer);
      return card.callExtended(ExtendedContext.ALLOC_PARENT_DOMAIN, card.context, attributes)
          .pointer("allocate a parent domain");
    }
  }

  private static long allocate(CardContext card) {
    return VERBS.call("ibv_alloc_pd", card.context).pointer("allocate a protection domain");
  }

  @Override
  public CardMemoryRegion register(MemorySegment memory, Access... access) {
    return device.make(
        () -> new CardMemoryRegion(this, SegmentRegistration.of(memory, access), null));
  }

  @Override
  public MemoryRegion register(MemorySegment memory, long address, Access... access) {
    SegmentRegistration what =
        new SegmentRegistration(memory, address, Set.copyOf(List.of(access)));
    return device.make(() -> new CardMemoryRegion(this, what, null));
  }

  @Override
  public ProtectionDomain allocateParentDomain(ThreadDomain threads) {
    return device.make(
        () ->
            new CardProtectionDomain(
                this, own(device, CardThreadDomain.class, "threads", threads)));
  }

  @Override
  public void advise(Advice advice, Slice... slices) {
    try (Arena arena = Arena.ofConfined()) {
      long entry = Sge.STRUCT.allocate(arena);
      for (Slice slice : slices) {
        CardMemoryRegion region = own(device, CardMemoryRegion.class, "the region", slice.region());
        for (long done = 0; done < slice.length(); done += MOST_ADVISED_BYTES) {
          Sge.ADDR.set(entry, region.address() + slice.offset() + done);
          Sge.LENGTH.set(entry, Math.min(slice.length() - done, MOST_ADVISED_BYTES));
          Sge.LKEY.set(entry, region.lkey());
          run(
              () ->
                  device
                      .card
                      .callExtended(
                          ExtendedContext.ADVISE_MR,
                          pointer,
                          UverbsCodes.of(advice),
                          IBV_ADVISE_MR_FLAG_FLUSH,
                          entry,
                          1)
                      .check("prefetch"));
        }
      }
    }
  }

  @Override
  public MemoryWindow allocateWindow(MemoryWindow.Type type) {
    return device.make(() -> new CardMemoryWindow(this, requireNonNull(type)));
  }

  @Override
  public AddressHandle createAddressHandle(AddressVector path) {
    try (Arena arena = Arena.ofConfined()) {
      long attributes = AhAttr.STRUCT.allocate(arena);
      device.paths.write(path, attributes);
      ByteBuffer key = ByteBuffer.wrap(NativeMemory.bytesAt(attributes, AhAttr.STRUCT.size()));
      LongSupplier create =
          () -> VERBS.call("ibv_create_ah", pointer, attributes).pointer("find the way to " + path);
      return new Handle(
          this, path, call(() -> handles.acquire(key, create)), key, new AtomicBoolean());
    }
  }

  @Override
  public SharedReceiveQueue createSharedReceiveQueue(int depth, int maxEntries) {
    return device.make(() -> CardSharedReceiveQueue.create(this, depth, maxEntries, null, null));
  }

  @Override
  public QueuePair createQueuePair(QueuePairOptions options) {
    return device.make(() -> device.queuePairs.create(this, options));
  }

  @Override
  public void close() {
    if (!equals(device.defaultDomain())) {
      super.close();
    }
  }

  @Override
  void destroy() {
    handles.destroyAll();
    VERBS.call("ibv_dealloc_pd", pointer).check("free a protection domain");
  }
}
