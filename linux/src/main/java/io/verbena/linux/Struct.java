package io.verbena.linux;

import static io.verbena.linux.NativeMemory.ALL;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_SHORT_UNALIGNED;
import static java.util.Objects.requireNonNull;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;

/**
 * A C structure. Members are either listed in order, and laid out as the compiler does it, or
 * picked out by {@link #at}. A structure is complete once its declaration is.
 */
public final class Struct {
  /**
   * A member. Its methods take the address of a structure in native memory and allocate nothing:
   * the compiler folds a constant member into a plain load or store.
   */
  public record Member(int offset, int size) {
    /** The member's address within the structure at {@code base}. */
    public long in(long base) {
      return base + offset;
    }

    /** The value is unsigned, but for a member of 8 bytes. */
    public long get(long base) {
      return switch (size) {
        case 1 -> Byte.toUnsignedLong(ALL.get(JAVA_BYTE, in(base)));
        case 2 -> Short.toUnsignedLong(ALL.get(JAVA_SHORT_UNALIGNED, in(base)));
        case 4 -> Integer.toUnsignedLong(ALL.get(JAVA_INT_UNALIGNED, in(base)));
        default -> ALL.get(JAVA_LONG_UNALIGNED, in(base));
      };
    }

    public int getInt(long base) {
      return (int) get(base);
    }

    public void set(long base, long value) {
      switch (size) {
        case 1 -> ALL.set(JAVA_BYTE, in(base), (byte) value);
        case 2 -> ALL.set(JAVA_SHORT_UNALIGNED, in(base), (short) value);
        case 4 -> ALL.set(JAVA_INT_UNALIGNED, in(base), (int) value);
        default -> ALL.set(JAVA_LONG_UNALIGNED, in(base), value);
      }
    }

    public int getBigEndian(long base) {
      return (int) getBigEndianLong(base);
    }

    public long getBigEndianLong(long base) {
      return swapped(get(base));
    }

    public void setBigEndian(long base, long value) {
      set(base, swapped(value));
    }

    private long swapped(long value) {
      return Long.reverseBytes(value) >>> (Long.SIZE - Byte.SIZE * size);
    }

    public byte[] getBytes(long base) {
      return NativeMemory.bytesAt(in(base), size);
    }

    public void setBytes(long base, byte[] value) {
      MemorySegment.copy(value, 0, ALL.asSlice(in(base), size), JAVA_BYTE, 0, value.length);
    }

    /** The text in an array of {@code char}. */
    public String getString(long base) {
      return NativeMemory.stringAt(in(base));
    }

    /** The function that the member points to. */
    public MemorySegment getFunction(long base) {
      return MemorySegment.ofAddress(get(base));
    }
  }

  private final String name;
  private final Map<String, Member> members = new LinkedHashMap<>();
  private int position;
  private int end;
  private int alignment = 1;

  public Struct(String name) {
    this.name = name;
  }

  /** Declares a structure of a known size, whose members {@link #at} picks out. */
  public Struct(String name, int size) {
    this(name);
    end = size;
  }

  /** Declares a member by its offset. The size stays as it is: 0, if only a library makes these. */
  public Member at(String path, int offset, int size) {
    members.put(path, new Member(offset, size));
    return member(path);
  }

  // Each of these methods takes names that are separated by spaces.

  public Struct u8(String names) {
    return add(names, 1, 1);
  }

  public Struct u16(String names) {
    return add(names, 2, 2);
  }

  public Struct u32(String names) {
    return add(names, 4, 4);
  }

  public Struct u64(String names) {
    return add(names, 8, 8);
  }

  public Struct bytes(int length, String names) {
    return add(names, length, 1);
  }

  /** The members of the nested structure are listed too, by their dotted names. */
  public Struct nested(Struct inner, String names) {
    for (String member : names.split(" ", -1)) {
      add(member, inner.size(), inner.alignment);
      int base = offsetOf(member);
      inner.members.forEach(
          (key, part) ->
              members.put(member + "." + key, new Member(base + part.offset, part.size)));
    }
    return this;
  }

  /** Passes over members that nothing uses. */
  public Struct skip(int bytes) {
    position += bytes;
    end = Math.max(end, position);
    return this;
  }

  /** Starts another branch of the union whose first member is named. */
  public Struct over(String member) {
    position = offsetOf(member);
    return this;
  }

  private Struct add(String names, int size, int aligned) {
    alignment = Math.max(alignment, aligned);
    for (String member : names.split(" ", -1)) {
      position = Math.ceilDiv(position, aligned) * aligned;
      members.put(member, new Member(position, size));
      skip(size);
    }
    return this;
  }

  public String name() {
    return name;
  }

  public int size() {
    return (end + alignment - 1) & -alignment;
  }

  public Map<String, Member> members() {
    return Collections.unmodifiableMap(members);
  }

  public Member member(String member) {
    return requireNonNull(members.get(member), () -> name + " has no member " + member);
  }

  public int offsetOf(String member) {
    return member(member).offset;
  }

  /** Returns the address of a new instance in native memory, all zeros. */
  public long allocate(Arena arena) {
    return arena.allocate(size(), Long.BYTES).address();
  }

  /** Returns a new instance on the heap, all zeros. */
  public StructValue create() {
    return new StructValue(this, new byte[size()]);
  }

  /** Copies from a position in a buffer. What the buffer lacks is zero. */
  public StructValue read(ByteBuffer from, int at) {
    byte[] bytes = new byte[size()];
    from.get(at, bytes, 0, Math.min(bytes.length, from.limit() - at));
    return new StructValue(this, bytes);
  }
}
