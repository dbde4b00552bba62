package io.verbena.shim.uverbs;

import static io.verbena.linux.Errno.EINVAL;
import static io.verbena.linux.Errno.EOPNOTSUPP;

import io.verbena.device.RegionAttributes;
import io.verbena.device.SoftAddressHandle;
import io.verbena.device.SoftMemoryRegion;
import io.verbena.device.SoftMemoryWindow;
import io.verbena.device.SoftProtectionDomain;
import io.verbena.link.Route;
import io.verbena.link.UverbsCodes;
import io.verbena.linux.ErrnoException;
import io.verbena.linux.Libc;
import io.verbena.linux.Struct;
import io.verbena.linux.StructValue;
import io.verbena.memory.KeyWatcher;
import io.verbena.memory.WindowState;
import io.verbena.shim.abi.RxeAbi;
import io.verbena.shim.abi.UverbsAbi;
import io.verbena.shim.adapter.ServedAdapter;
import io.verbena.shim.program.ClientProcess;
import io.verbena.shim.program.HandleTable;
import io.verbena.shim.program.HeapBudget;
import io.verbena.shim.program.LibraryReply;
import io.verbena.shim.program.LibraryRequest;
import io.verbena.shim.program.ProcessMappings;
import io.verbena.shim.program.RegionMemory;
import io.verbena.shim.program.RegionTable;
import io.verbena.shim.ring.RxeSendWqeReader;
import io.verbena.shim.strict.StrictContext;
import io.verbena.verbs.Access;
import io.verbena.verbs.AddressVector;
import io.verbena.verbs.Limit;
import io.verbena.verbs.MemoryWindow;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Serves the commands on protection domains, regions, windows and address handles. */
final class MemoryCommands {
  private static final long PAGE = Libc.call("getpagesize");
  private static final int ON_DEMAND = 1 << 6;

  /** The rights, HUGETLB, and the range of hints that a device may ignore. */
  private static final int KNOWN_FLAGS = 0x3FF | 0x3FF << 20;

  private record Region(SoftMemoryRegion verbs, RegionMemory memory) {}

  private final ServedAdapter adapter;
  private final HeapBudget.Account heap;
  private final @Nullable StrictContext strict;

  private final HandleTable<SoftProtectionDomain> domains;
  private final HandleTable<Region> regions;
  private final HandleTable<SoftMemoryWindow> windows;
  private final HandleTable<SoftAddressHandle> addresses;
  private final Map<Integer, WindowState> windowsByIndex = new HashMap<>();

  MemoryCommands(ServedAdapter adapter, HeapBudget.Account heap, @Nullable StrictContext strict) {
    this.strict = strict;
    this.adapter = adapter;
    this.heap = heap;

    domains = new HandleTable<>("protection domain", Limit.PROTECTION_DOMAINS, 128);
    regions = new HandleTable<>("region", Limit.MEMORY_REGIONS, 512);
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

  int regionCount() {
    return regions.size();
  }

  /** What the send requests of a domain's queue pairs may name. */
  RxeSendWqeReader.Names namesIn(SoftProtectionDomain domain) {
    return new RxeSendWqeReader.Names() {
      @Override
      public @Nullable Route route(int number) {
        SoftAddressHandle address = addresses.find(number - 1L);
        return address != null && address.domain().equals(domain) ? address.route() : null;
      }

      @Override
      public @Nullable WindowState window(int key) {
        return windowsByIndex.get(key >>> 8);
      }
    };
  }

  LibraryReply allocate() {
    int handle = domains.add(heap, _ -> adapter.device().allocateProtectionDomain());
    return LibraryReply.of(UverbsAbi.ALLOC_PD_RESP.create().set("pd_handle", handle));
  }

  void deallocate(long handle) {
    domains.get(handle).close();
    domains.remove(handle);
  }

  /** Serves ibv_reg_mr. */
  LibraryReply register(StructValue command, LibraryRequest request) {
    ClientProcess program = request.program();
    SoftProtectionDomain domain = named(command);
    Set<Access> access = checkAccess(command.getInt("access_flags"));
    long address = access.contains(Access.ZERO_BASED) ? 0 : command.get("hca_va");
    RegionAttributes what =
        new RegionAttributes(command.get("start"), command.get("length"), address, access);
    ProcessMappings.checkAddresses(what.start(), what.length());
    // Linux refuses a region that touches no page, and takes an empty one within a page.
    if (what.length() == 0 && what.start() % PAGE == 0) {
      throw new ErrnoException(EINVAL, "length is 0. Register at least one byte.");
    }
    if (!request.populated()) {
      boolean writable = access.contains(Access.LOCAL_WRITE);
      var _ =
          request
              .slowSteps()
              .await(
                  "pages",
                  program,
                  () -> () -> program.checkAndFetch(what.start(), what.length(), writable));
    }
    int handle = regions.add(heap, _ -> register(domain, what, program.regions()));
    int key = regions.get(handle).verbs.lkey();
    if (strict != null) {
      strict.addRegion(key);
    }
    return LibraryReply.of(withKeys(UverbsAbi.REG_MR_RESP, key).set("mr_handle", handle));
  }

  private StructValue withKeys(Struct response, int key) {
    return response
        .create()
        .set("lkey", strict == null ? key : KeyWatcher.lkeyOf(key))
        .set("rkey", strict == null ? key : KeyWatcher.rkeyOf(key));
  }

  private static Region register(
      SoftProtectionDomain domain, RegionAttributes what, RegionTable table) {
    RegionMemory memory = table.add(what.start(), what.length());
    try {
      return new Region(domain.register(memory, what), memory);
    } catch (RuntimeException e) {
      memory.close();
      throw e;
    }
  }

  private static Set<Access> checkAccess(int flags) {
    Set<Access> access = UverbsCodes.access(flags);
    if ((flags & ~KNOWN_FLAGS) != 0) {
      throw new ErrnoException(EINVAL, "access has the unknown flags 0x%x.", flags & ~KNOWN_FLAGS);
    }
    if ((flags & ON_DEMAND) != 0) {
      throw new ErrnoException(
          EOPNOTSUPP, "The device has no on-demand paging. Leave out ON_DEMAND.");
    }
    if (access.contains(Access.FLUSH_PERSISTENT)) {
      throw new ErrnoException(
          EOPNOTSUPP,
          "The daemon cannot force another process's pages to storage. Leave out FLUSH_PERSISTENT.");
    }

    return access;
  }

  void deregister(long handle) {
    regions.get(handle).verbs.close();
    if (strict != null) {
      strict.removeRegion(regions.get(handle).verbs.lkey());
    }
    regions.get(handle).memory.close();
    regions.remove(handle);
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

    // With number 0 the provider would resolve a MAC by itself.
    return LibraryReply.of(
        UverbsAbi.CREATE_AH_RESP.create().set("ah_handle", handle),
        RxeAbi.CREATE_AH_RESP.create().set("ah_num", handle + 1L));
  }

  void destroyAddress(long handle) {
    addresses.get(handle).release();
    addresses.remove(handle);
  }

  /** Keeps every key from reaching the program, though the objects are still to be destroyed. */
  void closeRegions() {
    regions.all().forEach(region -> region.memory.close());
  }

  /** As {@link HandleTable#destroy}. */
  int destroySome(int most) {
    int left =
        windows.destroy(addresses.destroy(most, this::destroyAddress), this::deallocateWindow);
    return domains.destroy(regions.destroy(left, this::deregister), this::deallocate);
  }
}
