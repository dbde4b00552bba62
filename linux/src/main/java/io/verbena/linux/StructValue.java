package io.verbena.linux;

import static io.verbena.linux.Errno.EINVAL;

import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;

/** The members of one structure, by name. Integers are in the host's byte order. */
public final class StructValue {
  private final Struct struct;
  private final ByteBuffer bytes;

  StructValue(Struct struct, byte[] bytes) {
    this.struct = struct;
    this.bytes = ByteBuffer.wrap(bytes).order(ByteOrder.nativeOrder());
  }

  /** The value is unsigned, but for a member of 8 bytes. */
  public long get(String name) {
    Struct.Member member = struct.member(name);
    int at = member.offset();
    return switch (member.size()) {
      case 1 -> Byte.toUnsignedLong(bytes.get(at));
      case 2 -> Short.toUnsignedLong(bytes.getShort(at));
      case 4 -> Integer.toUnsignedLong(bytes.getInt(at));
      default -> bytes.getLong(at);
    };
  }

  public int getInt(String name) {
    return (int) get(name);
  }

  /** Refuses a value outside a range, by the member's name. */
  public int getWithin(String name, long least, long most) {
    long value = get(name);
    if (value < least || value > most) {
      String wanted =
          least == most ? Long.toString(least) : "a value from " + least + " to " + most;
      throw new ErrnoException(EINVAL, "%s is %d: use %s.", name, value, wanted);
    }
    return (int) value;
  }

  public byte[] getBytes(String name) {
    Struct.Member member = struct.member(name);
    return Arrays.copyOfRange(bytes.array(), member.offset(), member.offset() + member.size());
  }

  public StructValue set(String name, long value) {
    Struct.Member member = struct.member(name);
    int at = member.offset();
    switch (member.size()) {
      case 1 -> bytes.put(at, (byte) value);
      case 2 -> bytes.putShort(at, (short) value);
      case 4 -> bytes.putInt(at, (int) value);
      default -> bytes.putLong(at, value);
    }
    return this;
  }

  public StructValue set(String name, byte[] value) {
    Struct.Member member = struct.member(name);
    bytes.put(member.offset(), value, 0, Math.min(value.length, member.size()));
    return this;
  }

  public StructValue set(String name, StructValue nested) {
    return set(name, nested.toBytes());
  }

  public StructValue setBigEndian(String name, long value) {
    int unusedBits = Long.SIZE - Byte.SIZE * struct.member(name).size();
    return set(name, ByteBuffer.allocate(Long.BYTES).putLong(value << unusedBits).array());
  }

  public long getBigEndian(String name) {
    return new BigInteger(1, getBytes(name)).longValue();
  }

  public Struct struct() {
    return struct;
  }

  public byte[] toBytes() {
    return bytes.array().clone();
  }
}
