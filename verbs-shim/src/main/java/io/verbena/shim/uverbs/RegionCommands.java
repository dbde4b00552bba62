package io.verbena.shim.uverbs;

import static io.verbena.linux.Errno.EFAULT;
import static io.verbena.linux.Errno.EINVAL;
import static io.verbena.linux.Errno.EOPNOTSUPP;

import io.verbena.device.RegionAttributes;
import io.verbena.device.SoftMemoryRegion;
import io.verbena.device.SoftProtectionDomain;
import io.verbena.engine.Conductor;
import io.verbena.link.UverbsCodes;
import io.verbena.linux.ErrnoException;
import io.verbena.linux.Libc;
import io.verbena.linux.Struct;
import io.verbena.linux.StructValue;
import io.verbena.memory.KeyWatcher;
import io.verbena.memory.KeyedRegion;
import io.verbena.shim.abi.ShimAbi;
import io.verbena.shim.abi.UverbsAbi;
import io.verbena.shim.program.ClientProcess;
import io.verbena.shim.program.HandleTable;
import io.verbena.shim.program.HeapBudget;
import io.verbena.shim.program.HeldFile;
import io.verbena.shim.program.LibraryReply;
import io.verbena.shim.program.LibraryRequest;
import io.verbena.shim.program.ProcessMappings;
import io.verbena.shim.program.RegionMemory;
import io.verbena.shim.strict.StrictContext;
import io.verbena.verbs.Access;
import io.verbena.verbs.Advice;
import io.verbena.verbs.Limit;
import io.verbena.verbs.VerbsException;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Serves the commands on a context's memory regions. */
final class RegionCommands {
  private static final long PAGE = Libc.call("getpagesize");

  /** The rights, HUGETLB, and the range of hints that a device may ignore. */
  private static final int KNOWN_FLAGS = 0x3FF | 0x3FF << 20;

  private static final long WHOLE_ADDRESS_SPACE = -1;
  private static final int CHANGE_TRANSLATION = 1;
  private static final int CHANGE_DOMAIN = 2;
  private static final int CHANGE_ACCESS = 4;
  private static final List<Advice> ADVICE =
      Stream.of(Advice.values()).sorted(Comparator.comparingInt(UverbsCodes::of)).toList();

  /** What a region is registered as. A region with the right to a persistent FLUSH has a file. */
  private record Registration(
      SoftProtectionDomain domain,
      RegionAttributes what,
      RegionMemory memory,
      @Nullable HeldFile file) {}

  private static final class Region {
    final SoftMemoryRegion verbs;
    Registration now;

    Region(Registration first) {
      verbs = first.domain.register(first.memory, first.what);
      now = first;
    }
  }

  private final MemoryCommands domains;
  private final Conductor conductor;
  private final HeapBudget.Account heap;
  private final @Nullable StrictContext strict;
  private final HandleTable<Region> regions =
      new HandleTable<>("region", Limit.MEMORY_REGIONS, 576);

  RegionCommands(
      MemoryCommands domains,
      Conductor conductor,
      HeapBudget.Account heap,
      @Nullable StrictContext strict) {
    this.strict = strict;
    this.domains = domains;
    this.conductor = conductor;
    this.heap = heap;
  }

  int count() {
    return regions.size();
  }

  /** Serves ibv_reg_mr. */
  LibraryReply register(StructValue command, LibraryRequest request) {
    SoftProtectionDomain domain = domains.named(command);
    RegionAttributes what = rangeOf(command, accessOf(command));
    checkPages(what, request);
    int file = fileOf(what, request);
    int handle =
        regions.add(
            heap,
            _ -> {
              Registration first = prepare(domain, what, null, file, request);
              try {
                return new Region(first);
              } catch (RuntimeException e) {
                release(first, null);
                throw e;
              }
            });
    Region region = regions.get(handle);
    region.now.memory.persistTo(region.now.file);
    return LibraryReply.of(handOutKeys(UverbsAbi.REG_MR_RESP, region).set("mr_handle", handle));
  }

  private StructValue handOutKeys(Struct response, Region region) {
    int key = region.verbs.lkey();
    if (strict == null) {
      return response.create().set("lkey", key).set("rkey", key);
    }
    strict.addRegion(key);
    return response
        .create()
        .set("lkey", KeyWatcher.lkeyOf(key))
        .set("rkey", KeyWatcher.rkeyOf(key));
  }

  private void takeBackKeys(Region region) {
    if (strict != null) {
      strict.removeRegion(region.verbs.lkey());
    }
  }

  /** Serves ibv_rereg_mr. The keys stay, and a refusal leaves the region as it was. */
  LibraryReply reregister(StructValue command, LibraryRequest request) {
    Region region = regions.get(command.get("mr_handle"));
    Registration old = region.now;
    int changes = command.getWithin("flags", 1, CHANGE_TRANSLATION | CHANGE_DOMAIN | CHANGE_ACCESS);
    boolean moves = (changes & CHANGE_TRANSLATION) != 0;
    SoftProtectionDomain domain =
        (changes & CHANGE_DOMAIN) != 0 ? domains.named(command) : old.domain;
    Set<Access> access = (changes & CHANGE_ACCESS) != 0 ? accessOf(command) : old.what.access();
    RegionAttributes what =
        moves
            ? rangeOf(command, access)
            : new RegionAttributes(
                old.what.start(),
                old.what.length(),
                access.contains(Access.ZERO_BASED) ? 0 : old.what.address(),
                access);
    boolean samePages = !moves && isOnDemand(what) == isOnDemand(old.what);
    boolean keepsFile = samePages && old.file != null && access.contains(Access.FLUSH_PERSISTENT);
    if (!samePages || (isWritable(what) && !isWritable(old.what))) {
      checkPages(what, request);
    }
    Registration next =
        keepsFile
            ? new Registration(domain, what, old.memory, old.file)
            : prepare(domain, what, samePages ? old.memory : null, fileOf(what, request), request);
    try {
      region.verbs.reregister(domain, next.memory, what);
    } catch (RuntimeException e) {
      release(next, old);
      throw e;
    }
    region.now = next;
    next.memory.persistTo(next.file);
    release(old, next);
    takeBackKeys(region);
    return LibraryReply.of(handOutKeys(UverbsAbi.REREG_MR_RESP, region));
  }

  private static Set<Access> accessOf(StructValue command) {
    int flags = command.getInt("access_flags");
    if ((flags & ~KNOWN_FLAGS) != 0) {
      throw new ErrnoException(EINVAL, "access has the unknown flags 0x%x.", flags & ~KNOWN_FLAGS);
    }
    return UverbsCodes.access(flags);
  }

  private static RegionAttributes rangeOf(StructValue command, Set<Access> access) {
    long start = command.get("start");
    long length = command.get("length");
    long address = access.contains(Access.ZERO_BASED) ? 0 : command.get("hca_va");
    if (access.contains(Access.ON_DEMAND)
        && start == 0
        && address == 0
        && length == WHOLE_ADDRESS_SPACE) {
      return RegionAttributes.ofAddressSpace(access);
    }
    RegionAttributes what = new RegionAttributes(start, length, address, access);
    ProcessMappings.checkAddresses(start, length);
    // Linux refuses a region that touches no page, and takes an empty one within a page.
    if (length == 0 && start % PAGE == 0) {
      throw new ErrnoException(EINVAL, "length is 0. Register at least one byte.");
    }
    return what;
  }

  private static boolean isOnDemand(RegionAttributes what) {
    return what.access().contains(Access.ON_DEMAND);
  }

  private static boolean isWritable(RegionAttributes what) {
    return what.access().contains(Access.LOCAL_WRITE);
  }

  private static void checkPages(RegionAttributes what, LibraryRequest request) {
    ClientProcess program = request.program();
    if (!request.populated() && !isOnDemand(what)) {
      var _ =
          request
              .slowSteps()
              .await(
                  "pages",
                  program,
                  () -> () -> program.checkAndFetch(what.start(), what.length(), isWritable(what)));
    }
  }

  /**
   * Returns the descriptor that the library has found for a persistent FLUSH, or -1 if the region
   * is to take none.
   */
  private static int fileOf(RegionAttributes what, LibraryRequest request) {
    if (!what.access().contains(Access.FLUSH_PERSISTENT)) {
      return -1;
    }
    if (isOnDemand(what)) {
      throw new ErrnoException(
          EOPNOTSUPP,
          "FLUSH_PERSISTENT needs one file, and an ON_DEMAND region's can change. Leave one of them out.");
    }
    if (request.descriptors().isEmpty()) {
      throw new ErrnoException(
          EINVAL,
          "FLUSH_PERSISTENT needs storage behind the memory. Map one file that has a name, with MAP_SHARED, or leave it out.");
    }
    int file = request.descriptors().getFirst();
    return request
        .slowSteps()
        .await("file", request.program(), () -> () -> HeldFile.checkCanForce(file));
  }

  private Registration prepare(
      SoftProtectionDomain domain,
      RegionAttributes what,
      @Nullable RegionMemory kept,
      int file,
      LibraryRequest request) {
    HeldFile held = file < 0 ? null : new HeldFile(file, heap.user());
    RegionMemory memory =
        kept != null
            ? kept
            : request.program().regions().add(what.start(), what.length(), isOnDemand(what));
    return new Registration(domain, what, memory, held);
  }

  /** Lets go of what one registration has and another has not. */
  private void release(Registration gone, @Nullable Registration staying) {
    if (staying == null || !gone.memory.equals(staying.memory)) {
      gone.memory.close();
    }
    if (gone.file != null && (staying == null || !gone.file.equals(staying.file))) {
      gone.file.close(conductor);
    }
  }

  /**
   * Checks one entry of ibv_advise_mr, and says where it lies. The program's own thread then faults
   * it in.
   */
  LibraryReply advise(StructValue command) {
    Advice advice = ADVICE.get(command.getWithin("advice", 0, ADVICE.size() - 1));
    SoftProtectionDomain domain = domains.named(command);
    long address = command.get("addr");
    try {
      KeyedRegion region =
          domain.findAdvised(advice, command.getInt("lkey"), address, command.get("length"));
      return LibraryReply.of(ShimAbi.ADVISE_RESP.create().set("start", region.offsetOf(address)));
    } catch (VerbsException e) {
      throw new ErrnoException(EFAULT, "%s", String.valueOf(e.getMessage()));
    }
  }

  void deregister(long handle) {
    Region region = regions.get(handle);
    region.verbs.close();
    takeBackKeys(region);
    release(region.now, null);
    regions.remove(handle);
  }

  /** Keeps every key from reaching the program, though the regions are still to be destroyed. */
  void closeAll() {
    regions.all().forEach(region -> region.now.memory.close());
  }

  int destroySome(int most) {
    return regions.destroy(most, this::deregister);
  }
}
