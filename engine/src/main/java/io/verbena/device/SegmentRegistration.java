package io.verbena.device;

import io.verbena.spi.VerbsErrors;
import io.verbena.verbs.Access;
import io.verbena.verbs.MemoryRegion;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;

/** What a program asks to register. Making one checks it. */
public record SegmentRegistration(MemorySegment memory, long address, Set<Access> access) {
  private static final int PAGE = 4096;

  public SegmentRegistration {
    String objection = objection(memory, address, access);
    if (objection != null) {
      throw VerbsErrors.invalid("Cannot register " + memory.byteSize() + " bytes: " + objection);
    }
  }

  /** Memory at its own address, or at 0 if it is to be zero-based. */
  public static SegmentRegistration of(MemorySegment memory, Access... rights) {
    Set<Access> access = Set.copyOf(List.of(rights));
    return new SegmentRegistration(
        memory, access.contains(Access.ZERO_BASED) ? 0 : memory.address(), access);
  }

  /** Allocates memory for {@code register}, whose region is to close the arena. */
  public static MemoryRegion allocate(
      long bytes, Access[] access, BiFunction<SegmentRegistration, Arena, MemoryRegion> register) {
    if (bytes < 0) {
      throw VerbsErrors.invalid("Cannot allocate " + bytes + " bytes: use 0 or more.");
    }
    Access[] rights = EnumSet.of(Access.LOCAL_WRITE, access).toArray(Access[]::new);
    Arena arena = Arena.ofShared();
    try {
      return register.apply(of(arena.allocate(bytes, PAGE), rights), arena);
    } catch (RuntimeException | OutOfMemoryError e) {
      arena.close();
      throw e;
    }
  }

  /** Refuses to take the place of a region's own allocation, unless it is part of that. */
  public SegmentRegistration within(@Nullable Arena owned) {
    if (owned != null && !owned.scope().equals(memory.scope())) {
      throw VerbsErrors.invalid(
          "memory is not part of what this region allocated. Register it as a new region.");
    }
    return this;
  }

  private static @Nullable String objection(
      MemorySegment memory, long address, Set<Access> access) {
    boolean writable = access.contains(Access.LOCAL_WRITE);
    boolean atomic = access.contains(Access.REMOTE_ATOMIC);

    if (!memory.scope().isAlive()) {
      return "their arena is closed.";
    }
    if (!writable && (atomic || access.contains(Access.REMOTE_WRITE))) {
      return "access has REMOTE_WRITE or REMOTE_ATOMIC, which needs LOCAL_WRITE. Add it.";
    }
    if (writable && memory.isReadOnly()) {
      return "the segment is read-only. Leave out LOCAL_WRITE.";
    }
    if (atomic && memory.heapBase().filter(array -> !(array instanceof long[])).isPresent()) {
      return "REMOTE_ATOMIC needs aligned words. Use native memory, or a long[].";
    }
    if (atomic && ((address - memory.address()) & 7) != 0) {
      return "address 0x%x is not aligned as the memory is, which REMOTE_ATOMIC needs. Make them equal modulo 8."
          .formatted(address);
    }
    if (access.contains(Access.FLUSH_PERSISTENT) && !memory.isMapped()) {
      return "FLUSH_PERSISTENT needs storage behind the memory. Use FileChannel.map, or leave it out.";
    }
    if (access.contains(Access.ZERO_BASED) && address != 0) {
      return "address is 0x%x, and access has ZERO_BASED. Leave one of them out."
          .formatted(address);
    }
    if (memory.byteSize() > 0
        && Long.compareUnsigned(address + memory.byteSize() - 1, address) < 0) {
      return "address is 0x%x, so they would pass the highest address. Use a lower one."
          .formatted(address);
    }
    return null;
  }
}
