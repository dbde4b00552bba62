package io.verbena.shim.uverbs;

import static io.verbena.linux.Errno.EINVAL;
import static io.verbena.linux.Errno.EOPNOTSUPP;

import io.verbena.link.Route;
import io.verbena.memory.AccessMask;
import io.verbena.memory.KeyedRegion;
import io.verbena.memory.MemoryKeyTable;
import io.verbena.memory.WindowState;
import io.verbena.shim.abi.RxeAbi;
import io.verbena.linux.StructValue;
import io.verbena.shim.abi.UverbsAbi;
import io.verbena.shim.abi.UverbsCodes;
import io.verbena.shim.adapter.ServedAdapter;
import io.verbena.linux.ErrnoException;
import io.verbena.shim.program.ClientProcess;
import io.verbena.shim.program.HandleTable;
import io.verbena.shim.program.LibraryReply;
import io.verbena.shim.ring.RxeSendWqeReader;
import io.verbena.verbs.Access;
import io.verbena.verbs.Limit;
import io.verbena.verbs.MemoryWindow;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A context's protection domains, and their regions, windows and address handles. */
final class MemoryCommands {
  private static final int ON_DEMAND = 1 << 6;

  /** The rights, HUGETLB, and the range of hints that a device may ignore. */
  private static final int KNOWN_FLAGS = 0x3FF | 0x3FF << 20;

  private record Registered(Shared domain, KeyedRegion region) {}

  private record Allocated(Shared domain, WindowState window) {}

  private record Address(Shared domain, Route route) {}

  private final ServedAdapter adapter;
  private final MemoryKeyTable keys;
  private final HandleTable<Shared> domains;
  private final HandleTable<Registered> regions;
  private final HandleTable<Allocated> windows;
  private final HandleTable<Address> addresses;
  private final Map<Integer, WindowState> windowsByIndex = new HashMap<>();

  MemoryCommands(ServedAdapter adapter) {
    this.adapter = adapter;
    keys = adapter.host().regions();
    domains = new HandleTable<>("protection domain", adapter.quota(Limit.PROTECTION_DOMAINS));
    regions = new HandleTable<>("region", adapter.quota(Limit.MEMORY_REGIONS));
    windows = new HandleTable<>("window", adapter.quota(Limit.MEMORY_WINDOWS));
    addresses = new HandleTable<>("address handle", adapter.addressHandles());
  }

  /** The domain that a command names. */
  Shared named(StructValue command) {
    return domains.get(command.get("pd_handle"));
  }

  /** What the send requests of a domain's queue pairs may name. */
  RxeSendWqeReader.Names namesIn(Shared domain) {
    return new RxeSendWqeReader.Names() {
      @Override
      public @Nullable Route route(int number) {
        Address address = addresses.find(number - 1L);
        return address != null && address.domain.equals(domain) ? address.route : null;
      }

      @Override
      public @Nullable WindowState window(int key) {
        return windowsByIndex.get(key >>> 8);
      }
    };
  }

  LibraryReply allocate() {
    int handle = domains.add(_ -> new Shared("protection domain"));
    return LibraryReply.of(UverbsAbi.ALLOC_PD_RESP.create().set("pd_handle", handle));
  }

  void deallocate(long handle) {
    domains.get(handle).checkUnused();
    domains.remove(handle);
  }

  LibraryReply register(StructValue command, ClientProcess program) {
    Shared domain = named(command);
    Set<Access> access = checkAccess(command.getInt("access_flags"));
    long start = command.get("start");
    long length = command.get("length");
    long address = access.contains(Access.ZERO_BASED) ? 0 : command.get("hca_va");
    program.mappings().check(start, length, access.contains(Access.LOCAL_WRITE));
    if (access.contains(Access.REMOTE_ATOMIC) && ((address - start) & 7) != 0) {
      throw new ErrnoException(
          EINVAL, "iova 0x%x is not aligned as the memory is, which REMOTE_ATOMIC needs.", address);
    }
    if (length > 0 && Long.compareUnsigned(address + length - 1, address) < 0) {
      throw new ErrnoException(
          EINVAL, "iova is 0x%x, so the region would pass the highest address.", address);
    }
    int handle =
        regions.add(
            _ ->
                new Registered(
                    domain,
                    keys.add(
                        domain, address, length, AccessMask.of(access), program.memory(), start)));
    domain.addUsers(1);
    int key = regions.get(handle).region.key();
    return LibraryReply.of(
        UverbsAbi.REG_MR_RESP.create().set("mr_handle", handle).set("lkey", key).set("rkey", key));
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
    if (!access.contains(Access.LOCAL_WRITE)
        && (access.contains(Access.REMOTE_WRITE) || access.contains(Access.REMOTE_ATOMIC))) {
      throw new ErrnoException(
          EINVAL, "access has REMOTE_WRITE or REMOTE_ATOMIC, which needs LOCAL_WRITE. Add it.");
    }
    return access;
  }

  void deregister(long handle) {
    Registered registered = regions.get(handle);
    keys.remove(registered.region);
    registered.domain.addUsers(-1);
    regions.remove(handle);
  }

  LibraryReply allocateWindow(StructValue command) {
    Shared domain = named(command);
    MemoryWindow.Type type =
        command.getWithin("mw_type", 1, 2) == 1
            ? MemoryWindow.Type.TYPE_1
            : MemoryWindow.Type.TYPE_2;
    int handle = windows.add(_ -> new Allocated(domain, keys.addWindow(domain, type)));
    WindowState window = windows.get(handle).window;
    windowsByIndex.put(window.key() >>> 8, window);
    domain.addUsers(1);
    return LibraryReply.of(
        UverbsAbi.ALLOC_MW_RESP.create().set("mw_handle", handle).set("rkey", window.key()));
  }

  void deallocateWindow(long handle) {
    Allocated allocated = windows.get(handle);
    keys.remove(allocated.window);
    windowsByIndex.remove(allocated.window.key() >>> 8);
    allocated.domain.addUsers(-1);
    windows.remove(handle);
  }

  LibraryReply createAddress(StructValue command) {
    Shared domain = named(command);
    Route route = adapter.host().port().route(adapter.link().read(command, "attr.", "attr.grh."));
    int handle = addresses.add(_ -> new Address(domain, route));
    domain.addUsers(1);
    // With number 0 the provider would resolve a MAC by itself.
    return LibraryReply.of(
        UverbsAbi.CREATE_AH_RESP.create().set("ah_handle", handle),
        RxeAbi.CREATE_AH_RESP.create().set("ah_num", handle + 1L));
  }

  void destroyAddress(long handle) {
    addresses.get(handle).domain.addUsers(-1);
    addresses.remove(handle);
  }

  void close() {
    addresses.destroyAll(this::destroyAddress);
    windows.destroyAll(this::deallocateWindow);
    regions.destroyAll(this::deregister);
    domains.destroyAll(this::deallocate);
  }
}
