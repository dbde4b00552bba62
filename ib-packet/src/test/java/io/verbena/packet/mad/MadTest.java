package io.verbena.packet.mad;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.ByteBuffer;
import java.util.HexFormat;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class MadTest {
  @ParameterizedTest
  @EnumSource
  void aMessagesFieldsAreInOrderApartAndReachTheEnd(CmMessage message) {
    int end = 8 * Mad.HEADER_LENGTH;
    for (MadField field : message.layout().fields()) {
      assertThat(field.bitOffset()).as(field.name()).isGreaterThanOrEqualTo(end);
      end = field.bitOffset() + field.bits();
    }
    assertThat(end).isEqualTo(8 * Mad.LENGTH);
  }

  @ParameterizedTest
  @EnumSource
  void aMessageIsKnownByItsWholeHeader(CmMessage message) {
    assertThat(CmMessage.of(message.create(1))).isEqualTo(message);
    for (MadField field :
        new MadField[] {
          Mad.BASE_VERSION, Mad.MGMT_CLASS, Mad.CLASS_VERSION, Mad.METHOD, Mad.ATTRIBUTE_ID
        }) {
      assertThat(CmMessage.of(message.create(1).set(field, 0x7F))).as(field.name()).isNull();
    }
  }

  @Test
  void aFieldAcrossBytesLeavesItsNeighboursAlone() {
    MadField field = new MadField("x", 5, 13);
    Mad mad = new Mad().set(new MadField("all", 0, 32), -1).set(field, 0xF_0002);
    ByteBuffer bytes = ByteBuffer.allocate(Mad.LENGTH);
    mad.write(bytes, 0);
    assertThat(HexFormat.of().formatHex(bytes.array(), 0, 5)).isEqualTo("f800bfff00");
    assertThat(mad.get(field)).isEqualTo(2);
  }

  @Test
  void bytesArePaddedWithZerosButNeverCut() {
    MadField field = new MadField("Data", 8, 24);
    Mad mad = new Mad().set(field, new byte[] {1, 2, 3}).set(field, new byte[] {4});
    assertThat(mad.getBytes(field)).containsExactly(4, 0, 0);
    assertThatThrownBy(() -> mad.set(field, new byte[4])).hasMessage("Data holds 3 bytes, not 4");
  }
}
