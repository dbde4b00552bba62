package io.verbena.packet.mad;

import java.util.Arrays;

/** A field of an SA record, with the bit that stands for it in a ComponentMask. */
public record SaComponent(MadField field, long bit, Kind kind) {
  /** How two values compare. */
  public enum Kind {
    EXACT,
    /** Up to the first zero byte. */
    TEXT,
    /** Not at all. */
    RESERVED
  }

  public int get(byte[] record) {
    return field.get(record);
  }

  public long getLong(byte[] record) {
    return field.getLong(record);
  }

  public void set(byte[] record, long value) {
    field.set(record, value);
  }

  /** Where a component of whole bytes starts. */
  public int offset() {
    return field.bitOffset() / 8;
  }

  /** Whether two records have the same value here. */
  public boolean agrees(byte[] one, byte[] other) {
    int end = offset() + field.bytes();
    return switch (kind) {
      case RESERVED -> true;
      case EXACT ->
          field.bits() <= Long.SIZE
              ? getLong(one) == getLong(other)
              : Arrays.equals(one, offset(), end, other, offset(), end);
      case TEXT -> {
        int at = offset();
        while (at < end && one[at] == other[at] && one[at] != 0) {
          at++;
        }
        yield at == end || one[at] == other[at];
      }
    };
  }
}
