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

/** The memory that a Java program asks to register, on any device. Making one checks it. */
public record SegmentRegistration(MemorySegment memory, long address, Set<Access> access) {
  private static final int PAGE = 4096;

  public SegmentRegistration {
    var _ = new RegionAttributes(memory.address(), memory.byteSize(), address, access);
    String objection = objection(memory, access);
    if (objection != null) {
      throw RegionAttributes.refusal(memory.byteSize(), objection);
    }
  }

  RegionAttributes attributes() {
    return new RegionAttributes(memory.address(), memory.byteSize(), address, access);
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

  private static @Nullable String objection(MemorySegment memory, Set<Access> access) {
    if (!memory.scope().isAlive()) {
      return "their arena is closed.";
    }
    if (access.contains(Access.LOCAL_WRITE) && memory.isReadOnly()) {
      return "the segment is read-only. Leave out LOCAL_WRITE.";
    }
    if (access.contains(Access.REMOTE_ATOMIC)
        && memory.heapBase().filter(array -> !(array instanceof long[])).isPresent()) {
      return "REMOTE_ATOMIC needs aligned words. Use native memory, or a long[].";
    }
    if (access.contains(Access.FLUSH_PERSISTENT) && !memory.isMapped()) {
      return "FLUSH_PERSISTENT needs storage behind the memory. Use FileChannel.map, or leave it out.";
    }
    return null;
  }
}
