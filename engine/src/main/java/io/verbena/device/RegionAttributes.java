package io.verbena.device;

import io.verbena.spi.VerbsErrors;
import io.verbena.verbs.Access;
import io.verbena.verbs.VerbsException;
import java.util.Set;

/**
 * What a program asks of a memory region, wherever its bytes are. Making one checks it.
 *
 * @param start where the bytes are in the program's address space
 * @param address the address by which work requests name the first byte (the IOVA)
 */
public record RegionAttributes(long start, long length, long address, Set<Access> access) {
  public RegionAttributes {
    boolean atomic = access.contains(Access.REMOTE_ATOMIC);
    if (!access.contains(Access.LOCAL_WRITE) && (atomic || access.contains(Access.REMOTE_WRITE))) {
      throw refusal(
          length, "access has REMOTE_WRITE or REMOTE_ATOMIC, which needs LOCAL_WRITE. Add it.");
    }
    if (atomic && ((address - start) & 7) != 0) {
      throw refusal(
          length,
          "address 0x%x is not aligned as the memory is, which REMOTE_ATOMIC needs. Make them equal modulo 8."
              .formatted(address));
    }
    if (access.contains(Access.ZERO_BASED) && address != 0) {
      throw refusal(
          length,
          "address is 0x%x, and access has ZERO_BASED. Leave one of them out.".formatted(address));
    }
    if (length > 0 && Long.compareUnsigned(address + length - 1, address) < 0) {
      throw refusal(
          length,
          "address is 0x%x, so they would pass the highest address. Use a lower one."
              .formatted(address));
    }
  }

  /** An implicit on-demand region, which has every address that a process can have. */
  public static RegionAttributes ofAddressSpace(Set<Access> access) {
    if (access.contains(Access.FLUSH_PERSISTENT)) {
      throw VerbsErrors.invalid(
          "Cannot register the address space: FLUSH_PERSISTENT needs one mapped file. Leave it out.");
    }
    return new RegionAttributes(0, Long.MAX_VALUE, 0, Set.copyOf(access));
  }

  static VerbsException refusal(long length, String why) {
    return VerbsErrors.invalid(
        "Cannot register " + Long.toUnsignedString(length) + " bytes: " + why);
  }
}
