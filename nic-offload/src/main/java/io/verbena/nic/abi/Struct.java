package io.verbena.nic.abi;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_SHORT_UNALIGNED;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/**
 * A C structure. Instances are named by their address, so that using one allocates nothing.
 *
 * @param size 0 if only the library makes instances, so that their size may change
 */
public record Struct(String name, int size) {
  private static final MemorySegment MEMORY = MemorySegment.NULL.reinterpret(Long.MAX_VALUE);

  /** A member, which the compiler folds into a plain load or store. */
  public record Member(String path, int offset, int size) {
    /** The member's address within the structure at {@code base}. */
    public long in(long base) {
      return base + offset;
    }

    /** Unsigned, but for a member of 8 bytes. */
    public long get(long base) {
      return switch (size) {
        case 1 -> Byte.toUnsignedLong(MEMORY.get(JAVA_BYTE, in(base)));
        case 2 -> Short.toUnsignedLong(MEMORY.get(JAVA_SHORT_UNALIGNED, in(base)));
        case 4 -> Integer.toUnsignedLong(MEMORY.get(JAVA_INT_UNALIGNED, in(base)));
        default -> MEMORY.get(JAVA_LONG_UNALIGNED, in(base));
      };
    }

    public int getInt(long base) {
      return (int) get(base);
    }

    public void set(long base, long value) {
      switch (size) {
        case 1 -> MEMORY.set(JAVA_BYTE, in(base), (byte) value);
        case 2 -> MEMORY.set(JAVA_SHORT_UNALIGNED, in(base), (short) value);
        case 4 -> MEMORY.set(JAVA_INT_UNALIGNED, in(base), (int) value);
        default -> MEMORY.set(JAVA_LONG_UNALIGNED, in(base), value);
      }
    }

    public int getBigEndian(long base) {
      return (int) swapped(get(base));
    }

    public void setBigEndian(long base, long value) {
      set(base, swapped(value));
    }

    private long swapped(long value) {
      return Long.reverseBytes(value) >>> (Long.SIZE - Byte.SIZE * size);
    }

    public byte[] getBytes(long base) {
      return bytesAt(in(base), size);
    }

    public void setBytes(long base, byte[] value) {
      MemorySegment.copy(value, 0, MEMORY.asSlice(in(base), size), JAVA_BYTE, 0, value.length);
    }

    /** The text in an array of {@code char}. */
    public String getString(long base) {
      return stringAt(in(base));
    }

    /** The function that the member points to. */
    public MemorySegment getFunction(long base) {
      return MemorySegment.ofAddress(get(base));
    }
  }

  static Struct of(String name, int size) {
    return new Struct(name, size);
  }

  static Struct foreign(String name) {
    return new Struct(name, 0);
  }

  /** Returns the address of a new instance, all zeros. */
  public long allocate(Arena arena) {
    return arena.allocate(size, Long.BYTES).address();
  }

  public static byte[] bytesAt(long address, int length) {
    return MEMORY.asSlice(address, length).toArray(JAVA_BYTE);
  }

  public static String stringAt(long address) {
    return MEMORY.getString(address);
  }

  public static long pointerAt(long address) {
    return MEMORY.get(JAVA_LONG_UNALIGNED, address);
  }
}
