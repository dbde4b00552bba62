package io.verbena.packet.crc;

import io.verbena.packet.header.Ipv4Header;
import io.verbena.packet.header.Ipv4Mapped;
import io.verbena.packet.header.Packet;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.zip.CRC32;

/**
 * The RoCEv2 ICRC for a UDP socket, which neither writes nor sees the IP header that it covers.
 *
 * <p>The header is rebuilt from the addresses, with DF set. Only the IPv4 ID is unknown. A sender
 * knows it from the packet's place in its train. A receiver guesses it, and when the guess is wrong
 * solves for it: a CRC is linear, so the mismatch, run backwards to the ID's word, is the
 * difference between the guess and the truth. The other half of that word must come out as zero,
 * which leaves 16 check bits on IPv4.
 *
 * <p>Each packet costs one CRC call over all of its bytes, ICRC included, since the JDK's routine
 * is fastest on whole 16-byte blocks and full-sized packets are such. The header's CRC is folded
 * into the packet's first word for the length of that call, so buffers must be writable.
 *
 * <p>Not thread-safe.
 */
public final class UdpIcrc {
  /** What {@link #verify} returns for a wrong ICRC. */
  public static final int WRONG = -1;

  /** The bytes from the IPv4 ID to the BTH. */
  private static final int ID_TO_BTH = Ipv4Header.LENGTH - 4 + Ipv4Header.UDP_HEADER;

  /** The CRC-32 of any message followed by its own CRC. */
  private static final int RESIDUE = 0x2144DF1C;

  private static final int[] ID_HIGH = new int[256];
  private static final int[] ID_LOW = new int[256];
  private static final int[] BACK_ONE_WORD = new int[4 * 256];
  private static final int[] BACK_TO_ID = new int[Packet.MAX_LENGTH / 4 + 1];

  static {
    for (int b = 0; b < 256; b++) {
      ID_HIGH[b] = Crc32Arithmetic.forward(b, ID_TO_BTH);
      ID_LOW[b] = Crc32Arithmetic.forward(b << 8, ID_TO_BTH);
      for (int lane = 0; lane < 4; lane++) {
        BACK_ONE_WORD[lane * 256 + b] = Crc32Arithmetic.backward(b << (8 * lane), 4);
      }
    }
    BACK_TO_ID[0] = Crc32Arithmetic.backward(Crc32Arithmetic.ONE, ID_TO_BTH);
    for (int words = 1; words < BACK_TO_ID.length; words++) {
      BACK_TO_ID[words] = backOneWord(BACK_TO_ID[words - 1]);
    }
  }

  private final CRC32 crc = new CRC32();
  private final ByteBuffer header = ByteBuffer.allocate(8 + 40 + Ipv4Header.UDP_HEADER);

  // The header's CRC for recent packet lengths on this path; a length of 0 marks a free slot.
  private final int[] cachedLength = new int[16];
  private final int[] cachedCrc = new int[16];

  private boolean ipv4;
  private long sourceHigh;
  private long sourceLow;
  private long destinationHigh;
  private long destinationLow;
  private int ports;

  /** Sets the path of the packets that follow. Addresses are GIDs: IPv4 ones are IPv4-mapped. */
  public void path(
      long sourceHigh,
      long sourceLow,
      int sourcePort,
      long destinationHigh,
      long destinationLow,
      int destinationPort) {
    int ports = sourcePort << 16 | destinationPort;
    if (ports == this.ports
        && sourceLow == this.sourceLow
        && destinationLow == this.destinationLow
        && sourceHigh == this.sourceHigh
        && destinationHigh == this.destinationHigh) {
      return;
    }
    this.ports = ports;
    this.sourceHigh = sourceHigh;
    this.sourceLow = sourceLow;
    this.destinationHigh = destinationHigh;
    this.destinationLow = destinationLow;
    ipv4 = Ipv4Mapped.is(destinationHigh, destinationLow);
    Arrays.fill(cachedLength, 0);
  }

  /** Writes the ICRC of a packet that will leave with IPv4 ID {@code id}, which IPv6 ignores. */
  public void seal(ByteBuffer buffer, int offset, int length, int id) {
    int icrcAt = offset + length - Packet.ICRC_LENGTH;
    buffer.putInt(icrcAt, 0);
    int icrc = ~backOneWord(~crcOfAll(buffer, offset, length, id));
    buffer.putInt(icrcAt, Integer.reverseBytes(icrc));
  }

  /**
   * Checks a packet's ICRC. Returns the IPv4 ID that makes it right, or {@link #WRONG}. A right
   * {@code guess} only saves time; on IPv6 it is returned as it is.
   *
   * @param length whole words, from {@link Packet#MIN_LENGTH} to {@link Packet#MAX_LENGTH}
   */
  public int verify(ByteBuffer buffer, int offset, int length, int guess) {
    int mismatch = crcOfAll(buffer, offset, length, guess) ^ RESIDUE;
    if (mismatch == 0) {
      return guess;
    }
    int word = Integer.reverseBytes(Crc32Arithmetic.multiply(mismatch, BACK_TO_ID[length / 4]));
    return ipv4 && (word & 0xFFFF) == 0 ? guess ^ word >>> 16 : WRONG;
  }

  public boolean isIpv4() {
    return ipv4;
  }

  /** The CRC's register after the IP and UDP headers of a packet with ID 0. */
  public int registerAtBth(int length) {
    return ~headerCrc(length);
  }

  private int crcOfAll(ByteBuffer buffer, int offset, int length, int id) {
    int fold = headerCrc(length) ^ (ipv4 ? ID_HIGH[id >> 8 & 0xFF] ^ ID_LOW[id & 0xFF] : 0);
    long first = buffer.getLong(offset);
    // BTH byte 4 is variant, and counts as ones.
    buffer.putLong(offset, (first | 0xFF000000L) ^ (long) Integer.reverseBytes(fold) << 32);
    crc.reset();
    crc.update(buffer.limit(offset + length).position(offset));
    buffer.clear().putLong(offset, first);
    return (int) crc.getValue();
  }

  private int headerCrc(int length) {
    int slot = length >> 2 & 15;
    if (cachedLength[slot] != length) {
      cachedLength[slot] = length;
      cachedCrc[slot] = computeHeaderCrc(length);
    }
    return cachedCrc[slot];
  }

  /** Covers the stand-in for the LRH, IP and UDP, with an ID of 0 and variant fields as ones. */
  private int computeHeaderCrc(int length) {
    int udpLength = Ipv4Header.UDP_HEADER + length;
    header.clear().putLong(-1);
    if (ipv4) {
      header.putInt(0x45FF0000 | (Ipv4Header.LENGTH + udpLength)).putInt(Ipv4Header.DONT_FRAGMENT);
      header
          .putInt(0xFF00FFFF | Ipv4Header.UDP << 16)
          .putInt((int) sourceLow)
          .putInt((int) destinationLow);
    } else {
      header.putInt(0x6FFFFFFF).putInt(udpLength << 16 | Ipv4Header.UDP << 8 | 0xFF);
      header.putLong(sourceHigh).putLong(sourceLow);
      header.putLong(destinationHigh).putLong(destinationLow);
    }
    header.putInt(ports).putInt(udpLength << 16 | 0xFFFF);
    crc.reset();
    crc.update(header.array(), 0, header.position());
    return (int) crc.getValue();
  }

  private static int backOneWord(int register) {
    return BACK_ONE_WORD[register & 0xFF]
        ^ BACK_ONE_WORD[256 + (register >> 8 & 0xFF)]
        ^ BACK_ONE_WORD[512 + (register >> 16 & 0xFF)]
        ^ BACK_ONE_WORD[768 + (register >>> 24)];
  }
}
