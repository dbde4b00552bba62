package io.verbena.verbs;

import java.lang.foreign.MemorySegment;

/** A range of a local region. */
public record Slice(MemoryRegion region, long offset, long length) {
  public Slice {
    checkWithin(offset, length, region.length());
  }

  static void checkWithin(long offset, long length, long whole) {
    if (offset < 0 || length < 0 || offset > whole - length) {
      throw VerbsException.invalid(
          "A slice of %d bytes at offset %d does not lie within %d bytes.", length, offset, whole);
    }
  }

  public Slice slice(long offset, long length) {
    checkWithin(offset, length, this.length);
    return new Slice(region, this.offset + offset, length);
  }

  public MemorySegment segment() {
    return region.segment().asSlice(offset, length);
  }
}
