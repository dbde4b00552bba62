package io.verbena.shim.netlink;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/** Builds a list of netlink attributes: each has its length, its type, a value and padding. */
final class NetlinkAttributes {
  static final int HEADER = 4;

  private final ByteArrayOutputStream bytes = new ByteArrayOutputStream();

  static ByteBuffer allocate(int length) {
    return ByteBuffer.allocate(length).order(ByteOrder.nativeOrder());
  }

  static int aligned(int length) {
    return (length + 3) & ~3;
  }

  NetlinkAttributes u8(int type, long value) {
    return put(type, new byte[] {(byte) value});
  }

  NetlinkAttributes u32(int type, long value) {
    return put(type, allocate(Integer.BYTES).putInt((int) value).array());
  }

  NetlinkAttributes u64(int type, long value) {
    return put(type, allocate(Long.BYTES).putLong(value).array());
  }

  NetlinkAttributes text(int type, String value) {
    return put(type, (value + "\0").getBytes(UTF_8));
  }

  NetlinkAttributes nest(int type, NetlinkAttributes inner) {
    return put(type, inner.toBytes());
  }

  private NetlinkAttributes put(int type, byte[] value) {
    int length = HEADER + value.length;
    bytes.writeBytes(
        allocate(aligned(length))
            .putShort((short) length)
            .putShort((short) type)
            .put(value)
            .array());
    return this;
  }

  byte[] toBytes() {
    return bytes.toByteArray();
  }
}
