package io.verbena.memory;

import static java.util.Objects.requireNonNull;

import org.jspecify.annotations.Nullable;

/**
 * What a key opens: a registration, or a window on one. Immutable; a change replaces it.
 *
 * @param domain the protection domain, compared by identity
 * @param address the address by which requests name byte {@code start} of {@code memory}
 * @param window the window, if this is a binding of one
 * @param owner the only accessor that may use it, if there is one
 */
public record KeyedRegion(
    int key,
    Object domain,
    long address,
    long length,
    int rights,
    @Nullable Memory backing,
    long start,
    @Nullable WindowState window,
    @Nullable MemoryAccessor owner) {
  /** Only for a region that grants some right, which a window that is not bound does not. */
  public Memory memory() {
    return requireNonNull(backing);
  }

  /** Addresses are unsigned, and a request's may be anything, so nothing here may overflow. */
  public boolean contains(long first, long bytes) {
    return bytes <= length && Long.compareUnsigned(first - address, length - bytes) <= 0;
  }

  /** Where an address lies in the memory. */
  public long offsetOf(long at) {
    return start + (at - address);
  }

  @SuppressWarnings("ReferenceEquality")
  boolean opensTo(MemoryAccessor accessor) {
    return domain == accessor.domain && (owner == null || owner == accessor);
  }
}
