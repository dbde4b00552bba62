package io.verbena.sm.settings;

import io.verbena.sm.settings.Partition.Group;
import io.verbena.sm.text.CStyleNumbers;
import io.verbena.sm.text.PrintableText;
import java.net.Inet6Address;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Locale;
import java.util.stream.IntStream;

/** The flags of a multicast group in partitions.conf, as they are read one by one. */
final class MulticastGroupFlags {
  static final String BROADCAST_MGID = "ff12:401b::ffff:ffff";

  private static final int IPV4_SIGNATURE = 0x401b;
  private static final int IPV6_SIGNATURE = 0x601b;
  private static final int IPOIB_Q_KEY = 0x0b1b;
  private static final int LINK_LOCAL = 2;

  private int mtu = 4;
  private int rate = 3;
  private int sl;
  private boolean slGiven;
  private int scopes;
  private int qKey;
  private int trafficClass;
  private int flowLabel;

  /** The flags that a group inherits from its partition: all but the traffic class. */
  MulticastGroupFlags inherited() {
    MulticastGroupFlags copy = new MulticastGroupFlags();
    copy.mtu = mtu;
    copy.rate = rate;
    copy.sl = sl;
    copy.scopes = scopes;
    copy.qKey = qKey;
    copy.flowLabel = flowLabel;
    return copy;
  }

  int sl() {
    return sl;
  }

  /** Takes a flag, and returns false if groups have no such flag. */
  boolean set(String name, String value) {
    switch (name.toLowerCase(Locale.ROOT)) {
      case "mtu" -> mtu = code(name, value, 1, 5, "1 is 256 bytes, 4 is 2048 and 5 is 4096");
      case "rate" -> rate = code(name, value, 2, 25, "3 is 10 Gb/s, 7 is 40 and 16 is 100");
      case "sl" -> {
        sl = CStyleNumbers.named(name, 0, 15, value);
        slGiven = true;
      }
      case "scope" -> scopes |= 1 << CStyleNumbers.named(name, 1, 15, value);
      case "q_key" -> qKey = CStyleNumbers.named(name, 0, 0xffff_ffffL, value);
      case "tclass" -> trafficClass = CStyleNumbers.named(name, 0, 0xff, value);
      case "flowlabel" -> flowLabel = CStyleNumbers.named(name, 0, 0xf_ffff, value);
      default -> {
        return false;
      }
    }
    return true;
  }

  private static int code(String name, String value, int least, int most, String meaning) {
    try {
      return CStyleNumbers.named(name, least, most, value);
    } catch (IllegalArgumentException e) {
      throw new IllegalArgumentException(e.getMessage() + "; it is a code, where " + meaning, e);
    }
  }

  /** One group for each scope. An IP group gets its partition's P_Key, and must fit its link. */
  List<Group> groups(String mgid, int pKey, MulticastGroupFlags partition) {
    ByteBuffer gid = parseMgid(mgid);
    int signature = gid.getChar(2);
    boolean ip = signature == IPV4_SIGNATURE || signature == IPV6_SIGNATURE;
    if (ip) {
      int full = pKey | Partition.FULL_MEMBER_BIT;
      boolean broadcast = gid.getChar(4) == 0xffff && gid.getLong(8) == 0xffff_ffffL;
      if (gid.getChar(4) != 0 && gid.getChar(4) != full && !broadcast) {
        throw new IllegalArgumentException(
            "the P_Key in IP group %s must be 0 or its partition's, %x".formatted(mgid, full));
      }
      if (mtu != partition.mtu || rate != partition.rate) {
        throw new IllegalArgumentException(
            "IP group %s must have its partition's mtu=%d and rate=%d"
                .formatted(mgid, partition.mtu, partition.rate));
      }
      gid.putChar(4, (char) full);
    }
    int key = ip && qKey == 0 ? IPOIB_Q_KEY : qKey;
    long high = gid.getLong(0) & ~(0xfL << 48);
    return IntStream.range(1, 16)
        .filter(scope -> scopes == 0 ? scope == LINK_LOCAL : (scopes >> scope & 1) != 0)
        .mapToObj(
            scope ->
                new Group(
                    high | (long) scope << 48,
                    gid.getLong(8),
                    key,
                    mtu,
                    rate,
                    sl,
                    trafficClass,
                    flowLabel,
                    slGiven && !equals(partition)))
        .toList();
  }

  private static ByteBuffer parseMgid(String text) {
    String complaint = PrintableText.quoted(text) + " is not a multicast GID, such as ff12:401b::1";
    byte[] bytes;
    try {
      bytes = Inet6Address.ofLiteral(text).getAddress();
    } catch (IllegalArgumentException e) {
      throw new IllegalArgumentException(complaint, e);
    }
    if (bytes.length != 16 || bytes[0] != (byte) 0xff) {
      throw new IllegalArgumentException(complaint);
    }
    return ByteBuffer.wrap(bytes);
  }
}
