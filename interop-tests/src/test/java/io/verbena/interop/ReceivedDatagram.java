package io.verbena.interop;

import static org.assertj.core.api.Assertions.assertThat;

import io.verbena.interop.testbed.ConnectionAttributes;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.util.Arrays;

/** What a UD receive holds: 40 bytes with the packet's IP header, and then the payload. */
final class ReceivedDatagram {
  static final int HEADER = 40;

  private static final int IPV4_HEADER = 20;
  private static final int UDP = 17;
  private static final int DONT_FRAGMENT = 0x4000;

  /** UDP header, BTH, DETH and ICRC. */
  private static final int OVERHEAD = 8 + 12 + 8 + 4;

  private final byte[] bytes;
  private final int udpLength;

  ReceivedDatagram(byte[] bytes, boolean hadImmediate) {
    this.bytes = bytes.clone();
    udpLength = OVERHEAD + (hadImmediate ? 4 : 0) + Math.ceilDiv(bytes.length - HEADER, 4) * 4;
  }

  byte[] payload() {
    return Arrays.copyOfRange(bytes, HEADER, bytes.length);
  }

  /** Checks every field but the IPv4 ID and the IPv6 flow label, which are the sender's choice. */
  void assertHeader(String source, String destination, ConnectionAttributes sent) {
    byte[] from = InetAddress.ofLiteral(source).getAddress();
    byte[] to = InetAddress.ofLiteral(destination).getAddress();
    ByteBuffer actual = ByteBuffer.wrap(bytes);
    ByteBuffer expected = ByteBuffer.allocate(HEADER);
    if (from.length == 4) {
      int start = HEADER - IPV4_HEADER;
      expected.position(start);
      expected.putInt(0x45 << 24 | sent.trafficClass() << 16 | (IPV4_HEADER + udpLength));
      expected.putShort(actual.getShort(start + 4)).putShort((short) DONT_FRAGMENT);
      expected.put((byte) sent.hopLimit()).put((byte) UDP).putShort(actual.getShort(start + 10));
      int sum = 0;
      for (int at = start; at < HEADER; at += 2) {
        sum += actual.getChar(at);
      }
      assertThat(sum % 0xFFFF).as("what the IPv4 checksum leaves over").isZero();
    } else {
      expected.putInt(6 << 28 | sent.trafficClass() << 20 | (actual.getInt(0) & 0xFFFFF));
      expected.putShort((short) udpLength).put((byte) UDP).put((byte) sent.hopLimit());
    }
    assertThat(Arrays.copyOf(bytes, HEADER))
        .inHexadecimal()
        .isEqualTo(expected.put(from).put(to).array());
  }
}
