package io.verbena.shim.netlink;

import static io.verbena.linux.Errno.EINVAL;

import io.verbena.linux.ErrnoException;
import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * A netlink message that a program sent.
 *
 * @param numbers its attributes of 32 bits, by type
 */
record NldevRequest(int type, boolean isDump, int sequence, Map<Integer, Integer> numbers) {
  private static final int HEADER = 16;
  private static final int MULTI = 2;
  private static final int DUMP = 0x300;

  static NldevRequest parse(ByteBuffer message) {
    int length = message.limit() < HEADER ? 0 : message.order(ByteOrder.nativeOrder()).getInt(0);
    if (length < HEADER || length > message.limit()) {
      throw new ErrnoException(
          EINVAL, "The netlink message is cut short, at %d bytes.", message.limit());
    }
    Map<Integer, Integer> numbers = new HashMap<>();
    for (int at = HEADER; at + NetlinkAttributes.HEADER <= length; ) {
      int size = message.getChar(at);
      if (size < NetlinkAttributes.HEADER || at + size > length) {
        throw new ErrnoException(
            EINVAL, "The netlink attribute at byte %d has the length %d.", at, size);
      }
      if (size == NetlinkAttributes.HEADER + Integer.BYTES) {
        numbers.put((int) message.getChar(at + 2), message.getInt(at + NetlinkAttributes.HEADER));
      }
      at += NetlinkAttributes.aligned(size);
    }
    return new NldevRequest(
        message.getChar(4), (message.getChar(6) & DUMP) == DUMP, message.getInt(8), numbers);
  }

  /** Returns a message for each answer. The library fills in the port ID. */
  byte[] frame(List<NetlinkAttributes> answers) {
    ByteArrayOutputStream messages = new ByteArrayOutputStream();
    for (NetlinkAttributes answer : answers) {
      byte[] body = answer.toBytes();
      messages.writeBytes(
          NetlinkAttributes.allocate(HEADER + body.length)
              .putInt(HEADER + body.length)
              .putShort((short) type)
              .putShort((short) (isDump ? MULTI : 0))
              .putInt(sequence)
              .putInt(0)
              .put(body)
              .array());
    }
    return messages.toByteArray();
  }
}
