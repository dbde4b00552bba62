package io.verbena.verbs;

import java.lang.foreign.MemorySegment;
import java.util.Set;

/** Registered memory. */
public interface MemoryRegion extends AutoCloseable {
  MemorySegment segment();

  /** The address by which work requests, local and remote, name the region's first byte. */
  long address();

  long length();

  int lkey();

  /**
   * On the software device it equals the {@link #lkey()}, since many programs pass one for the
   * other.
   */
  int rkey();

  Set<Access> access();

  default Slice slice(long offset, long length) {
    return new Slice(this, offset, length);
  }

  /** The whole region, as a slice. */
  default Slice all() {
    return slice(0, length());
  }

  /** What a peer needs in order to reach this region. */
  default RemoteMemory remote() {
    return new RemoteMemory(address(), length(), rkey());
  }

  /**
   * Gives the region another domain, other memory or other rights, under the same keys. The old
   * memory is not touched once this returns.
   *
   * @throws VerbsException if a window is bound to it, or if it is from {@link Device#allocate} and
   *     {@code memory} is not part of that allocation
   */
  void reregister(ProtectionDomain domain, MemorySegment memory, Access... access);

  /**
   * Deregisters the region. The device does not touch it once this returns; work that still needs
   * it completes with an error.
   *
   * @throws VerbsException if a window is bound to it
   */
  @Override
  void close();
}
