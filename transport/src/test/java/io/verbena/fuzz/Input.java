package io.verbena.fuzz;

import io.verbena.packet.mad.Mad;
import io.verbena.packet.mad.MadField;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;

/**
 * A fuzzer's bytes, read as choices. Most values of a byte choose what a correct peer would do, so
 * that an input gets deep before it goes wrong. Past its end it reads as zeros.
 */
final class Input {
  private static final int MAX_STEPS = 64;
  private static final long[] EDGES = {
    0,
    1,
    -1,
    0x7F_FFFF,
    0x80_0000,
    0xFF_FFFF,
    0x7FFF_FFFF,
    0x8000_0000L,
    0xFFFF_FFFFL,
    Long.MAX_VALUE,
    Long.MIN_VALUE,
    -8
  };

  private final byte[] bytes;
  private int at;
  private int steps;

  Input(byte[] bytes) {
    this.bytes = bytes;
  }

  boolean hasStep() {
    return at < bytes.length && steps++ < MAX_STEPS;
  }

  int u8() {
    return at < bytes.length ? bytes[at++] & 0xFF : 0;
  }

  int below(int bound) {
    return (bound <= 256 ? u8() : u8() << 8 | u8()) % bound;
  }

  boolean flag() {
    return (u8() & 1) != 0;
  }

  boolean rarely() {
    return u8() >= 240;
  }

  <T> T pick(List<T> choices) {
    return choices.get(below(choices.size()));
  }

  int oneOf(int... choices) {
    return choices[below(choices.length)];
  }

  /** One of the last few of a list that is not empty. */
  <T> T recent(List<T> history) {
    return history.get(history.size() - 1 - (flag() ? below(Math.min(8, history.size())) : 0));
  }

  long edge() {
    return EDGES[below(EDGES.length)];
  }

  long mostly(long right) {
    return rarely() ? wrong(right) : right;
  }

  int mostlyInt(int right) {
    return (int) mostly(right);
  }

  long wrong(long right) {
    return switch (below(5)) {
      case 0 -> right + below(9) - 4;
      case 1 -> right + (byte) u8();
      case 2 -> right ^ 1L << below(64);
      case 3 -> edge();
      default -> ByteBuffer.wrap(bytes(8)).getLong();
    };
  }

  byte[] bytes(int length) {
    byte[] taken = Arrays.copyOfRange(bytes, at, at + length);
    at = Math.min(bytes.length, at + length);
    return taken;
  }

  /** Overwrites a few of the first {@code within} bytes. */
  void damage(byte[] target, int within) {
    for (int count = 1 + below(3); count > 0 && within > 0; count--) {
      target[below(within)] = (byte) u8();
    }
  }

  /** Now and then makes some of these fields wrong. */
  Mad damage(Mad mad, List<MadField> fields) {
    for (int count = u8() < 192 ? 0 : 1 + below(3); count > 0; count--) {
      MadField field = pick(fields);
      if (field.bits() > 64) {
        mad.set(field, bytes(8));
      } else {
        mad.set(field, wrong(mad.getLong(field)));
      }
    }
    return mad;
  }
}
