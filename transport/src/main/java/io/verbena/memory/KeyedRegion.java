package io.verbena.memory;

import org.jspecify.annotations.Nullable;

/**
 * What a key opens: a registration, or a window on one. Immutable; a change replaces it.
 *
 * @param domain the protection domain, compared by identity
 * @param address the address by which requests name byte {@code start} of {@code memory}
 * @param window the window, if this is a binding of one
 * @param owner the only principal that may use it, if there is one
 */
public record KeyedRegion(
    int key,
    Object domain,
    long address,
    long length,
    int rights,
    Memory memory,
    long start,
    @Nullable WindowState window,
    @Nullable MemoryAccessor owner) {
  /** Addresses are unsigned, and a request's may be anything, so nothing here may overflow. */
  boolean contains(long first, long bytes) {
    return bytes <= length && Long.compareUnsigned(first - address, length - bytes) <= 0;
  }

  /** Where an address lies in the memory. */
  long offsetOf(long at) {
    return start + (at - address);
  }

  @SuppressWarnings("ReferenceEquality")
  boolean opensTo(MemoryAccessor accessor) {
    return domain == accessor.domain && (owner == null || owner == accessor);
  }
}
