package io.verbena.packet.crc;

import static io.verbena.packet.header.Encapsulation.ROCE_V2_IPV4;
import static io.verbena.packet.header.Encapsulation.ROCE_V2_IPV6;
import static org.assertj.core.api.Assertions.assertThat;

import io.verbena.packet.capture.CapturedFrame;
import io.verbena.packet.capture.DecodedFrame;
import io.verbena.packet.capture.FrameDecoder;
import io.verbena.packet.capture.SharedCaptures;
import io.verbena.packet.header.Encapsulation;
import io.verbena.packet.header.Grh;
import io.verbena.packet.header.Packet;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** The socket's ICRC against the plain one, which real traffic vouches for. */
class UdpIcrcTest {
  private static final long IPV4_MAPPED = 0xFFFF_0000_0000L;

  private final Random random = new Random(1);
  private final UdpIcrc icrc = new UdpIcrc();

  @ParameterizedTest
  @EnumSource(names = {"ROCE_V2_IPV4", "ROCE_V2_IPV6"})
  void sealsAndVerifiesEveryLength(Encapsulation family) {
    // Two paths, so that header CRCs are both reused and thrown away.
    for (long path = 0; path < 2; path++) {
      for (int length = Packet.MIN_LENGTH; length <= Packet.MAX_LENGTH; length += 4) {
        int id = random.nextInt(1 << 16);
        ByteBuffer expected = datagram(family, path, length, id);
        int bth = expected.limit() - length;
        ByteBuffer actual =
            ByteBuffer.allocateDirect(expected.limit()).put(0, expected, 0, bth + length - 4);

        icrc.seal(actual, bth, length, id);
        assertThat(actual).as("length %d", length).isEqualTo(expected);
        assertThat(icrc.verify(actual, bth, length, id)).isEqualTo(id);
        int guess = random.nextInt(1 << 16);
        assertThat(icrc.verify(actual, bth, length, guess))
            .isEqualTo(family == ROCE_V2_IPV4 ? id : guess);
        assertThat(actual).as("after verifying length %d", length).isEqualTo(expected);
      }
    }
  }

  @Test
  void recoversEveryIpv4Id() {
    for (int id = 0; id < 1 << 16; id++) {
      assertThat(icrc.verify(datagram(ROCE_V2_IPV4, 0, 20, id), 28, 20, 0)).isEqualTo(id);
    }
  }

  @Test
  void refusesAPacketThatMayBeFragmented() {
    ByteBuffer datagram = datagram(ROCE_V2_IPV4, 0, 64, 7).put(6, (byte) 0);
    Icrc.seal(ROCE_V2_IPV4, datagram, 0, datagram.limit());
    assertThat(icrc.verify(datagram, 28, 64, 7)).isEqualTo(UdpIcrc.WRONG);
  }

  @ParameterizedTest
  @EnumSource(names = {"ROCE_V2_IPV4", "ROCE_V2_IPV6"})
  void refusesAPacketOfAnotherPath(Encapsulation family) {
    ByteBuffer datagram = datagram(family, 0, 64, 7);
    datagram(family, 1, 64, 7);
    assertThat(icrc.verify(datagram, datagram.limit() - 64, 64, 7)).isEqualTo(UdpIcrc.WRONG);
  }

  /**
   * Whether an error passes for another ID depends only on how far it is from the ID, so the
   * longest packet stands for all. The others cover an error in the ICRC itself.
   */
  @ParameterizedTest
  @EnumSource(names = {"ROCE_V2_IPV4", "ROCE_V2_IPV6"})
  void catchesEverySingleBitErrorOutsideTheVariantByte(Encapsulation family) {
    for (int length : new int[] {16, 20, 272, 1040, 2064, 4112, Packet.MAX_LENGTH}) {
      ByteBuffer datagram = datagram(family, 0, length, random.nextInt(1 << 16));
      int bth = datagram.limit() - length;
      List<Integer> missed = new ArrayList<>();
      for (int bit = 0; bit < 8 * length; bit++) {
        flip(datagram, 8 * bth + bit);
        if (icrc.verify(datagram, bth, length, 0) != UdpIcrc.WRONG) {
          missed.add(bit);
        }
        flip(datagram, 8 * bth + bit);
      }
      assertThat(missed).as("length %d", length).containsExactly(32, 33, 34, 35, 36, 37, 38, 39);
    }
  }

  @Test
  void recoversTheIdsThatRxeAndAConnectXSent() throws IOException {
    List<String> names = new ArrayList<>(SharedCaptures.in("rxe"));
    names.add("hardware/rocev2-cnp-connectx4lx.hex");
    int nonZero = 0;
    for (String name : names) {
      for (CapturedFrame frame : SharedCaptures.frames(name)) {
        var decoded = (DecodedFrame.Transport) FrameDecoder.decode(frame);
        int ip = decoded.routeOffset();
        usePathOf(decoded.encapsulation(), frame.bytes(), ip);
        int id =
            decoded.encapsulation() == ROCE_V2_IPV4 ? frame.bytes().getShort(ip + 4) & 0xFFFF : 0;
        Packet packet = decoded.packet();
        assertThat(icrc.verify(frame.bytes(), packet.offset(), packet.length(), 0))
            .as("%s, frame %d", name, frame.number())
            .isEqualTo(id);
        nonZero += id == 0 ? 0 : 1;
      }
    }
    assertThat(nonZero).isGreaterThan(150);
  }

  private static void flip(ByteBuffer buffer, int bit) {
    buffer.put(bit / 8, (byte) (buffer.get(bit / 8) ^ 1 << bit % 8));
  }

  /** Random bytes under IP and UDP, with the plain ICRC. Also points {@link #icrc} at the path. */
  private ByteBuffer datagram(Encapsulation family, long path, int length, int id) {
    Random addresses = new Random(path);
    int udp = family == ROCE_V2_IPV4 ? 20 : 40;
    ByteBuffer out = ByteBuffer.allocate(udp + 8 + length);
    random.nextBytes(out.array());
    // The variant fields stay random.
    if (family == ROCE_V2_IPV4) {
      out.put(0, (byte) 0x45).putShort(2, (short) out.limit()).putInt(4, id << 16 | 0x4000);
      out.put(9, (byte) 17).putLong(12, addresses.nextLong());
    } else {
      new Grh()
          .wrap(out, 0)
          .set(random.nextInt(256), random.nextInt(1 << 20), 8 + length, 17, random.nextInt(256))
          .setSource(addresses.nextLong(), addresses.nextLong())
          .setDestination(addresses.nextLong(), addresses.nextLong());
    }
    out.putInt(udp, addresses.nextInt()).putShort(udp + 4, (short) (8 + length));
    Icrc.seal(family, out, 0, out.limit());
    usePathOf(family, out, 0);
    return out;
  }

  private void usePathOf(Encapsulation family, ByteBuffer bytes, int ip) {
    int ports = bytes.getInt(ip + (family == ROCE_V2_IPV6 ? 40 : 20));
    if (family == ROCE_V2_IPV6) {
      Grh header = new Grh().wrap(bytes, ip);
      icrc.path(
          header.sourceHigh(),
          header.sourceLow(),
          ports >>> 16,
          header.destinationHigh(),
          header.destinationLow(),
          ports & 0xFFFF);
    } else {
      long source = IPV4_MAPPED | Integer.toUnsignedLong(bytes.getInt(ip + 12));
      long destination = IPV4_MAPPED | Integer.toUnsignedLong(bytes.getInt(ip + 16));
      icrc.path(0, source, ports >>> 16, 0, destination, ports & 0xFFFF);
    }
  }
}
