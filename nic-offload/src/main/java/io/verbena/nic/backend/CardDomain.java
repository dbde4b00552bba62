package io.verbena.nic.backend;

import static java.util.Objects.requireNonNull;

import io.verbena.device.Registration;
import io.verbena.nic.abi.Ibv;
import io.verbena.nic.abi.Library;
import io.verbena.nic.abi.Struct;
import io.verbena.verbs.Access;
import io.verbena.verbs.AddressHandle;
import io.verbena.verbs.AddressVector;
import io.verbena.verbs.MemoryRegion;
import io.verbena.verbs.MemoryWindow;
import io.verbena.verbs.ProtectionDomain;
import io.verbena.verbs.QueuePair;
import io.verbena.verbs.QueuePairOptions;
import io.verbena.verbs.SharedReceiveQueue;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;

/** A protection domain. */
final class CardDomain extends Resource implements ProtectionDomain {
  record Handle(CardDomain domain, AddressVector path, long pointer) implements AddressHandle {}

  /** An address handle needs no closing, so equal paths share one until the domain closes. */
  private final Map<String, Long> handles = new HashMap<>();

  CardDomain(CardDevice device) {
    super(
        device,
        Kind.PROTECTION_DOMAIN,
        Library.VERBS
            .call("ibv_alloc_pd", device.card.context)
            .pointer("allocate a protection domain"),
        List.of());
  }

  @Override
  public CardRegion register(MemorySegment memory, Access... access) {
    return device.make(() -> new CardRegion(this, Registration.of(memory, access), null));
  }

  @Override
  public MemoryRegion register(MemorySegment memory, long address, Access... access) {
    Registration what = new Registration(memory, address, Set.copyOf(List.of(access)));
    return device.make(() -> new CardRegion(this, what, null));
  }

  @Override
  public MemoryWindow allocateWindow(MemoryWindow.Type type) {
    return device.make(() -> new CardWindow(this, requireNonNull(type)));
  }

  @Override
  public AddressHandle createAddressHandle(AddressVector path) {
    try (Arena arena = Arena.ofConfined()) {
      long attributes = Ibv.AhAttr.STRUCT.allocate(arena);
      device.paths.write(path, attributes);
      String key = HexFormat.of().formatHex(Struct.bytesAt(attributes, Ibv.AhAttr.STRUCT.size()));
      Function<String, Long> create =
          _ ->
              Library.VERBS
                  .call("ibv_create_ah", pointer, attributes)
                  .pointer("find the way to " + path);
      return new Handle(this, path, call(() -> handles.computeIfAbsent(key, create)));
    }
  }

  @Override
  public SharedReceiveQueue createSharedReceiveQueue(int depth, int maxEntries) {
    return device.make(() -> CardSharedQueue.create(this, depth, maxEntries, null, null));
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
    handles.values().forEach(handle -> Library.VERBS.call("ibv_destroy_ah", handle));
    handles.clear();
    Library.VERBS.call("ibv_dealloc_pd", pointer).check("free a protection domain");
  }
}
