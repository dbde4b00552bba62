package io.verbena.packet.header;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.ByteBuffer;
import java.util.HexFormat;
import org.junit.jupiter.api.Test;

class RouteHeadersTest {
  @Test
  void anLrhHasTheseBytes() {
    ByteBuffer buffer = ByteBuffer.allocate(1 + Lrh.LENGTH);
    Lrh lrh = new Lrh().wrap(buffer, 1);
    lrh.set(15, 9, Lrh.NEXT_GRH, 0xC001, 4 * 0x421, 0xBFFE);

    assertThat(HexFormat.of().formatHex(buffer.array())).isEqualTo("00" + "f093c0010421bffe");
    assertThat(lrh)
        .returns(15, Lrh::virtualLane)
        .returns(0, Lrh::version)
        .returns(9, Lrh::serviceLevel)
        .returns(Lrh.NEXT_GRH, Lrh::nextHeader)
        .returns(0xC001, Lrh::destinationLid)
        .returns(4 * 0x421, Lrh::packetLength)
        .returns(0xBFFE, Lrh::sourceLid);
  }

  @Test
  void aGrhHasTheseBytes() {
    ByteBuffer buffer = ByteBuffer.allocate(Grh.LENGTH);
    Grh grh = new Grh().wrap(buffer, 0).set(0xAB, 0xCDEF1, 0x8234, Grh.NEXT_BTH, 0xFE);
    grh.setSource(1, 2).setDestination(3, 4);

    assertThat(HexFormat.of().formatHex(buffer.array()))
        .isEqualTo("6abcdef182341bfe%016x%016x%016x%016x", 1, 2, 3, 4);
    assertThat(grh)
        .returns(6, Grh::version)
        .returns(0xAB, Grh::trafficClass)
        .returns(0xCDEF1, Grh::flowLabel)
        .returns(0x8234, Grh::payloadLength)
        .returns(0xFE, Grh::hopLimit);
  }
}
