package io.verbena.packet.capture;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Arrays;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import java.util.Set;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class TunnelDecoderTest {
  enum Tunnel {
    TAG_9100,
    ERSPAN_1,
    ERSPAN_2,
    ERSPAN_3,
    ERSPAN_3_WITH_SUBHEADER,
    GRE_ETHERNET,
    GRE_IP,
    VXLAN,
    LINUX_VXLAN,
    VXLAN_OVER_IPV6,
    GENEVE_WITH_OPTION,
    GENEVE_IP,
    MPLS_IP,
    MPLS_PSEUDOWIRE,
    MPLS_IN_UDP;

    byte[] around(byte[] frame) {
      String whole = HexFormat.of().formatHex(frame);
      String type = whole.substring(24, 28);
      String payload = whole.substring(28);
      return HexFormat.of()
          .parseHex(
              "020000000001020000000002"
                  + switch (this) {
                    case TAG_9100 -> "9100000781000005" + type + payload;
                    case ERSPAN_1 -> ipv4(47, "000088be" + whole);
                    case ERSPAN_2 -> ipv4(47, "100088be000000011000000100000000" + whole);
                    case ERSPAN_3 -> ipv4(47, "100022eb00000001200000010000000000000000" + whole);
                    case ERSPAN_3_WITH_SUBHEADER ->
                        ipv4(
                            47, "100022eb000000012000000100000000000000010c00000000000000" + whole);
                    case GRE_ETHERNET -> ipv4(47, "a00065580000000000000009" + whole);
                    case GRE_IP -> ipv4(47, "0000" + type + payload);
                    case VXLAN -> ipv4(17, udp(4789, "0800000000000500" + whole));
                    case LINUX_VXLAN -> ipv4(17, udp(8472, "0800000000000500" + whole));
                    case VXLAN_OVER_IPV6 -> ipv6(udp(4789, "0800000000000500" + whole));
                    case GENEVE_WITH_OPTION ->
                        ipv4(17, udp(6081, "0200655800000500ffff000100000000" + whole));
                    case GENEVE_IP -> ipv4(17, udp(6081, "0000" + type + "00000500" + payload));
                    case MPLS_IP -> "88470001004000011140" + payload;
                    case MPLS_PSEUDOWIRE -> "88470001214000000000" + whole;
                    case MPLS_IN_UDP -> ipv4(17, udp(6635, "00011140" + payload));
                  });
    }

    private static String ipv4(int protocol, String body) {
      return "08004500%04x0000400040%02x0000c0000208c0000209%s"
          .formatted(20 + body.length() / 2, protocol, body);
    }

    private static String ipv6(String body) {
      return "86dd60000000%04x1140%032x%032x%s".formatted(body.length() / 2, 8, 9, body);
    }

    private static String udp(int port, String body) {
      return "c350%04x%04x0000%s".formatted(port, 8 + body.length() / 2, body);
    }
  }

  private static SightedFrame open(byte[] bytes, int wireLength) {
    return TunnelDecoder.open(
        new SightedFrame(Frames.IPV4.frame(bytes, wireLength), 0), port -> port == 4791);
  }

  private static DecodedFrame decode(byte[] bytes) {
    return FrameDecoder.decode(open(bytes, bytes.length).frame());
  }

  private static void assertSound(byte[] bytes) {
    assertThat(decode(bytes))
        .isInstanceOfSatisfying(
            DecodedFrame.Transport.class,
            decoded -> {
              assertThat(decoded.packet().bth().psn()).isEqualTo(Frames.PSN);
              assertThat(decoded.crcsHold()).isTrue();
            });
  }

  @ParameterizedTest
  @EnumSource
  void findsThePacketAloneAndInsideAMirror(Tunnel tunnel) {
    for (Frames kind : List.of(Frames.IPV4, Frames.IPV6)) {
      assertSound(tunnel.around(kind.bytes()));
      assertSound(Tunnel.ERSPAN_2.around(tunnel.around(kind.bytes())));
      assertSound(tunnel.around(Tunnel.VXLAN.around(kind.bytes())));
    }
  }

  @Test
  @Tag("outside")
  void tsharkFindsThePacketInEachTunnelToo(@TempDir Path directory) throws IOException {
    Path file = directory.resolve("tunnels.pcap");
    try (PcapWriter writer = PcapWriter.create(file, CapturedFrame.Link.ETHERNET)) {
      for (Tunnel tunnel : Tunnel.values()) {
        byte[] bytes = tunnel.around(Frames.IPV4.bytes());
        writer.write(Instant.EPOCH, ByteBuffer.wrap(bytes), 0, bytes.length);
      }
    }
    Process tshark =
        new ProcessBuilder(
                "tshark",
                "-nr",
                file.toString(),
                "-Tfields",
                "-einfiniband.bth.psn",
                "-dudp.port==8472,vxlan",
                "-dmpls.label==18,pwethcw")
            .redirectError(ProcessBuilder.Redirect.DISCARD)
            .start();
    try (var lines = tshark.inputReader()) {
      assertThat(lines.lines().toList())
          .hasSize(Tunnel.values().length)
          .containsOnly(Integer.toString(Frames.PSN));
    }
  }

  @Test
  void tunnelsAreOpenedOnlyToTheirBound() {
    byte[] bytes = Frames.ROCE_V1.bytes();
    for (int depth = 0; depth < TunnelDecoder.MAX_DEPTH; depth++) {
      bytes = Tunnel.VXLAN.around(bytes);
    }
    assertSound(bytes);
    assertThat(decode(Tunnel.VXLAN.around(bytes))).isInstanceOf(DecodedFrame.Foreign.class);
  }

  @ParameterizedTest
  @EnumSource
  void aPacketThatAMirrorCutBeforeOrAfterTheTunnelIsCut(Tunnel tunnel) {
    byte[] whole = tunnel.around(Frames.IPV6.bytes());
    assertThat(decode(Arrays.copyOf(whole, whole.length - 8))).isInstanceOf(DecodedFrame.Cut.class);
    assertThat(decode(tunnel.around(Arrays.copyOf(Frames.IPV6.bytes(), 78))))
        .isInstanceOf(DecodedFrame.Cut.class);
  }

  @ParameterizedTest
  @EnumSource
  void aTunnelIsAnotherPointOfCapture(Tunnel tunnel) {
    byte[] plain = Frames.IPV4.bytes();
    assertThat(open(tunnel.around(plain), 0).point()).isNotEqualTo(open(plain, 0).point());
  }

  @ParameterizedTest
  @EnumSource
  void damagedTunnelsGetAVerdictAndNeverAnException(Tunnel tunnel) {
    Random random = new Random(1);
    Set<Class<?>> verdicts = new HashSet<>();
    byte[] whole = tunnel.around(Frames.IPV4.bytes());
    for (int round = 0; round < 5000; round++) {
      byte[] bytes = Arrays.copyOf(whole, random.nextInt(1, whole.length + 30));
      bytes[random.nextInt(bytes.length)] = (byte) random.nextInt();
      verdicts.add(FrameDecoder.decode(open(bytes, whole.length).frame()).getClass());
    }
    assertThat(verdicts).hasSize(4);
  }
}
