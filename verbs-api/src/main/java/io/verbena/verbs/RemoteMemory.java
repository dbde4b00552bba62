package io.verbena.verbs;

import java.nio.ByteBuffer;

/** A range of a peer's region, with the key that opens it. */
public record RemoteMemory(long address, long length, int rkey) {
  /** The length of {@link #toBytes()}. */
  public static final int BYTES = 21;

  private static final byte VERSION = 1;

  public RemoteMemory {
    if (length < 0) {
      throw VerbsException.invalid("Remote memory has length %d: use 0 or more.", length);
    }
  }

  /** Reads what {@link #toBytes()} wrote. Bytes after it, such as padding, are ignored. */
  public static RemoteMemory from(byte[] bytes) {
    if (bytes.length < BYTES || bytes[0] != VERSION) {
      throw VerbsException.invalid(
          "These %d bytes do not describe remote memory: expected at least %d, starting with"
              + " version %d. Have the peer send region.remote().toBytes().",
          bytes.length, BYTES, VERSION);
    }
    ByteBuffer buffer = ByteBuffer.wrap(bytes).position(1);
    return new RemoteMemory(buffer.getLong(), buffer.getLong(), buffer.getInt());
  }

  /** A version byte of 1, then address, length and key in network order. */
  public byte[] toBytes() {
    return ByteBuffer.allocate(BYTES)
        .put(VERSION)
        .putLong(address)
        .putLong(length)
        .putInt(rkey)
        .array();
  }

  public RemoteMemory slice(long offset, long length) {
    Slice.checkWithin(offset, length, this.length);
    return new RemoteMemory(address + offset, length, rkey);
  }
}
