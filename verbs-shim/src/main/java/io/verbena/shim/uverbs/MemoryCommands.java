package io.verbena.shim.uverbs;

import io.verbena.device.SoftAddressHandle;
import io.verbena.device.SoftMemoryWindow;
import io.verbena.device.SoftProtectionDomain;
import io.verbena.device.SoftThreadDomain;
import io.verbena.link.Route;
import io.verbena.linux.StructValue;
import io.verbena.memory.WindowState;
import io.verbena.shim.abi.ShimAbi;
import io.verbena.shim.abi.UverbsAbi;
import io.verbena.shim.adapter.ServedAdapter;
import io.verbena.shim.program.HandleTable;
import io.verbena.shim.program.HeapBudget;
import io.verbena.shim.program.LibraryReply;
import io.verbena.shim.ring.ProviderQueues;
import io.verbena.shim.ring.WqeNames;
import io.verbena.shim.strict.StrictContext;
import io.verbena.verbs.AddressVector;
import io.verbena.verbs.Limit;
import io.verbena.verbs.MemoryWindow;
import java.util.BitSet;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Serves the commands on protection, parent and thread domains, windows and address handles. */
final class MemoryCommands {
  final RegionCommands regions;

  private final ServedAdapter adapter;
  private final ProviderQueues provider;
  private final HeapBudget.Account heap;

  private final HandleTable<SoftProtectionDomain> domains;
  private final HandleTable<SoftThreadDomain> threadDomains;
  private final HandleTable<SoftMemoryWindow> windows;
  private final HandleTable<SoftAddressHandle> addresses;
  private final BitSet parents = new BitSet();
  private final Map<Integer, WindowState> windowsByIndex = new HashMap<>();

  MemoryCommands(
      ServedAdapter adapter,
      ProviderQueues provider,
      HeapBudget.Account heap,
      @Nullable StrictContext strict) {

    this.adapter = adapter;
    this.provider = provider;
    this.heap = heap;

    domains = new HandleTable<>("protection domain", Limit.PROTECTION_DOMAINS, 192);
    threadDomains = new HandleTable<>("thread domain", Limit.PROTECTION_DOMAINS, 128);
    regions = new RegionCommands(this, adapter.device().conductor(), heap, strict);
    windows = new HandleTable<>("window", Limit.MEMORY_WINDOWS, 384);
    addresses = new HandleTable<>("address handle", adapter.addressHandles(), 384);
  }

  /** The domain that a command names. */
  SoftProtectionDomain named(StructValue command) {
    return domains.get(command.get("pd_handle"));
  }

  int domainCount() {
    return domains.size();
  }

  /** What the send requests of a domain's queue pairs may name. */
  WqeNames namesIn(SoftProtectionDomain domain) {
    return new WqeNames() {
      @Override
      public @Nullable Route route(int number) {
        SoftAddressHandle address = addresses.find(number - 1L);
        return address != null && address.serves(domain) ? address.route() : null;
      }

      @Override
      public Route route(AddressVector path) {
        return domain.createAddressHandle(path).route();
      }

      @Override
      public @Nullable WindowState window(int key) {
        return windowsByIndex.get(key >>> 8);
      }
    };
  }

  LibraryReply allocate() {
    int handle = domains.add(heap, _ -> adapter.device().allocateProtectionDomain());
    return LibraryReply.of(
        UverbsAbi.ALLOC_PD_RESP.create().set("pd_handle", handle), provider.domainResponse(handle));
  }

  void deallocate(long handle) {
    domains.get(handle).close();
    domains.remove(handle);
    parents.clear((int) handle);
  }

  /**
   * A parent domain has a handle among the protection domains, so that every command takes it for
   * one.
   */
  LibraryReply allocateParent(StructValue command) {
    SoftProtectionDomain base = named(command);
    SoftThreadDomain threads =
        command.getInt("td_handle") == ShimAbi.NO_HANDLE
            ? null
            : threadDomains.get(command.get("td_handle"));
    int handle = domains.add(heap, _ -> base.parentWith(threads));
    parents.set(handle);
    return handleOf(handle);
  }

  LibraryReply allocateThreadDomain() {
    return handleOf(threadDomains.add(heap, _ -> adapter.device().allocateThreadDomain()));
  }

  private static LibraryReply handleOf(int handle) {
    return LibraryReply.of(ShimAbi.HANDLE_RESP.create().set("handle", handle));
  }

  void deallocateThreadDomain(long handle) {
    threadDomains.get(handle).close();
    threadDomains.remove(handle);
  }

  LibraryReply allocateWindow(StructValue command) {
    SoftProtectionDomain domain = named(command);
    MemoryWindow.Type type =
        command.getWithin("mw_type", 1, 2) == 1
            ? MemoryWindow.Type.TYPE_1
            : MemoryWindow.Type.TYPE_2;
    int handle = windows.add(heap, _ -> domain.allocateWindow(type));
    WindowState window = windows.get(handle).state();
    windowsByIndex.put(window.key() >>> 8, window);

    return LibraryReply.of(
        UverbsAbi.ALLOC_MW_RESP.create().set("mw_handle", handle).set("rkey", window.key()));
  }

  void deallocateWindow(long handle) {
    SoftMemoryWindow window = windows.get(handle);
    window.close();
    windowsByIndex.remove(window.rkey() >>> 8);
    windows.remove(handle);
  }

  LibraryReply createAddress(StructValue command) {
    SoftProtectionDomain domain = named(command);
    AddressVector path = adapter.link().read(command, "attr.", "attr.grh.");
    int handle = addresses.add(heap, _ -> domain.createAddressHandle(path).retain());

    return LibraryReply.of(
        UverbsAbi.CREATE_AH_RESP.create().set("ah_handle", handle),
        provider.addressResponse(handle));
  }

  void destroyAddress(long handle) {
    addresses.get(handle).release();
    addresses.remove(handle);
  }

  /** As {@link HandleTable#destroy}. */
  int destroySome(int most) {
    int left =
        windows.destroy(addresses.destroy(most, this::destroyAddress), this::deallocateWindow);
    left = destroyParents(regions.destroySome(left));
    return threadDomains.destroy(
        domains.destroy(left, this::deallocate), this::deallocateThreadDomain);
  }

  /** A parent domain keeps its protection domain open, whichever has the higher handle. */
  private int destroyParents(int most) {
    for (; most > 0 && !parents.isEmpty(); most--) {
      deallocate(parents.length() - 1);
    }
    return most;
  }
}
