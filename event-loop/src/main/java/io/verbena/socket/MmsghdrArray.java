package io.verbena.socket;

import static io.verbena.linux.Libc.AF_INET;
import static io.verbena.linux.Libc.AF_INET6;

import io.verbena.link.InboundPacket;
import io.verbena.link.PacketBuffer;
import io.verbena.packet.header.Ipv4Mapped;
import io.verbena.verbs.Gid;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/**
 * An array of Linux's {@code struct mmsghdr}, each with one buffer, an address and room for control
 * messages. The offsets are those of 64-bit platforms.
 *
 * <pre>
 *  0 msg_name     8 msg_namelen    16 msg_iov    24 msg_iovlen
 * 32 msg_control 40 msg_controllen 48 msg_flags  56 msg_len
 * </pre>
 */
public final class MmsghdrArray {
  /** The room for one received train. */
  public static final int SLOT_BYTES = 1 << 16;

  public static final int SOL_UDP = 17;
  public static final int UDP_SEGMENT = 103;
  public static final int UDP_GRO = 104;

  private static final int HEADER = 64;
  private static final int NAME_LENGTH = 8;
  private static final int CONTROL_LENGTH = 40;
  private static final int RECEIVED = 56;

  // Each message's other parts: an iovec, a sockaddr_in6, and control messages of 24 bytes each.
  private static final int NAME = 16;
  private static final int CONTROL = 48;
  private static final int PARTS = 160;
  private static final int SOCKADDR_IN = 16;
  private static final int SOCKADDR_IN6 = 28;
  private static final int IP_PKTINFO = 8;
  private static final int IPV6_PKTINFO = 50;
  private static final int CMSG_HEADER = 16;
  private static final int CMSG_SPACE = 24;

  private final int count;
  private final long base;
  private final ByteBuffer bytes;

  public MmsghdrArray(int count) {
    PacketBuffer memory = PacketBuffer.allocate(count * (HEADER + PARTS));
    this.count = count;
    this.base = memory.address();
    this.bytes = memory.bytes().order(ByteOrder.nativeOrder());
    for (int message = 0; message < count; message++) {
      bytes.putLong(message * HEADER, base + parts(message) + NAME);
      bytes.putLong(message * HEADER + 16, base + parts(message));
      bytes.putLong(message * HEADER + 24, 1);
      bytes.putLong(message * HEADER + 32, base + parts(message) + CONTROL);
    }
  }

  /** Makes an array that receives into a buffer, with one message for each slot of it. */
  public static MmsghdrArray receivingInto(PacketBuffer buffer, int slots) {
    MmsghdrArray messages = new MmsghdrArray(slots);
    for (int slot = 0; slot < slots; slot++) {
      messages.setBuffer(slot, buffer.address() + (long) slot * SLOT_BYTES, SLOT_BYTES);
      messages.prepareToReceive(slot);
    }
    return messages;
  }

  private int parts(int message) {
    return count * HEADER + message * PARTS;
  }

  public long address(int message) {
    return base + (long) message * HEADER;
  }

  public void setBuffer(int message, long address, int length) {
    bytes.putLong(parts(message), address).putLong(parts(message) + 8, length);
  }

  /** Sets the address, and empties the control messages. */
  public void setName(int message, Gid gid, int port, int scope) {
    int name = parts(message) + NAME;
    bytes.putShort(name + 2, Short.reverseBytes((short) port));
    if (gid.isIpv4()) {
      bytes.putShort(name, (short) AF_INET).putInt(name + 4, Integer.reverseBytes((int) gid.low()));
    } else {
      bytes.putShort(name, (short) AF_INET6).putInt(name + 4, 0).putInt(name + 24, scope);
      bytes.putLong(name + 8, Long.reverseBytes(gid.high()));
      bytes.putLong(name + 16, Long.reverseBytes(gid.low()));
    }
    bytes.putInt(message * HEADER + NAME_LENGTH, gid.isIpv4() ? SOCKADDR_IN : SOCKADDR_IN6);
    bytes.putLong(message * HEADER + CONTROL_LENGTH, 0);
  }

  long nameAddress(int message) {
    return base + parts(message) + NAME;
  }

  int nameLength(int message) {
    return bytes.getInt(message * HEADER + NAME_LENGTH);
  }

  int port(int message) {
    return Short.reverseBytes(bytes.getShort(parts(message) + NAME + 2)) & 0xFFFF;
  }

  /** Appends a control message whose value has {@code size} bytes. There is room for three. */
  public void addControl(int message, int level, int type, int value, int size) {
    int used = (int) bytes.getLong(message * HEADER + CONTROL_LENGTH);
    int at = parts(message) + CONTROL + used;
    bytes.putLong(at, CMSG_HEADER + size).putInt(at + 8, level).putInt(at + 12, type);
    bytes.putInt(at + CMSG_HEADER, value); // Little-endian, so this serves a 2-byte value too.
    bytes.putLong(message * HEADER + CONTROL_LENGTH, used + CMSG_SPACE);
  }

  /** Names the interface by which a message leaves. There is room for this too. */
  public void addInterface(int message, Gid source, int index) {
    int used = (int) bytes.getLong(message * HEADER + CONTROL_LENGTH);
    int at = parts(message) + CONTROL + used;
    int value = at + CMSG_HEADER;
    int size = source.isIpv4() ? 12 : 20;
    if (source.isIpv4()) {
      bytes
          .putInt(value, index)
          .putInt(value + 4, Integer.reverseBytes((int) source.low()))
          .putInt(value + 8, 0);
    } else {
      bytes
          .putLong(value, Long.reverseBytes(source.high()))
          .putLong(value + 8, Long.reverseBytes(source.low()))
          .putInt(value + 16, index);
    }
    bytes
        .putLong(at, CMSG_HEADER + size)
        .putInt(at + 8, IpFamily.of(source).level())
        .putInt(at + 12, source.isIpv4() ? IP_PKTINFO : IPV6_PKTINFO);
    bytes.putLong(message * HEADER + CONTROL_LENGTH, used + CMSG_HEADER + size + 4);
  }

  /** Resets the lengths that the kernel overwrites when it fills a message in. */
  public void prepareToReceive(int message) {
    bytes.putInt(message * HEADER + NAME_LENGTH, SOCKADDR_IN6);
    bytes.putLong(message * HEADER + CONTROL_LENGTH, PARTS - CONTROL);
  }

  public int receivedLength(int message) {
    return bytes.getInt(message * HEADER + RECEIVED);
  }

  /** Tells an arrival where a received message came from. */
  public void readOrigin(int message, int gidIndex, InboundPacket arrival) {
    int name = parts(message) + NAME;
    if (bytes.getShort(name) == AF_INET) {
      int address = Integer.reverseBytes(bytes.getInt(name + 4));
      arrival.origin(gidIndex, 0, Ipv4Mapped.low(address), port(message));
    } else {
      long high = Long.reverseBytes(bytes.getLong(name + 8));
      arrival.origin(gidIndex, high, Long.reverseBytes(bytes.getLong(name + 16)), port(message));
    }
  }

  /** The value of a received control message, or {@code otherwise} if there is none such. */
  public int control(int message, int level, int type, int otherwise) {
    int at = parts(message) + CONTROL;
    int end = at + (int) bytes.getLong(message * HEADER + CONTROL_LENGTH);
    while (at + CMSG_HEADER < end) {
      if (bytes.getInt(at + 8) == level && bytes.getInt(at + 12) == type) {
        // IPv4's TOS alone comes as a single byte.
        return bytes.getInt(at) == CMSG_HEADER + 1
            ? bytes.get(at + CMSG_HEADER) & 0xFF
            : bytes.getInt(at + CMSG_HEADER);
      }
      at += (bytes.getInt(at) + 7) & ~7;
    }
    return otherwise;
  }
}
