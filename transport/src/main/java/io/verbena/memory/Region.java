package io.verbena.memory;

/**
 * What a key opens.
 *
 * @param domain the protection domain, compared by identity
 * @param address the address by which requests name the first byte of {@code memory}
 */
public record Region(int key, Object domain, long address, long length, int rights, Memory memory) {
  /** Addresses are unsigned, and a request's may be anything, so nothing here may overflow. */
  boolean contains(long start, long bytes) {
    return bytes <= length && Long.compareUnsigned(start - address, length - bytes) <= 0;
  }
}
