package io.verbena.packet.mad;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;

import io.verbena.packet.mad.SaFields.NodeRecord;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SaTest {
  /** The figures are those of the structures and masks in OpenSM's ib_types.h. */
  @ParameterizedTest
  @CsvSource({
    // record, bytes in a table, a late component, its bit of the mask, its byte
    "ClassPortInfo, 72, TrapQ_Key, 9, 68",
    "InformInfo, 40, ProducerType, 12, 33",
    "NodeRecord, 112, NodeDescription, 14, 44",
    "PortInfoRecord, 72, LMC, 20, 38",
    "PortInfoRecord, 72, SubnetTimeOut, 45, 55",
    "PortInfoRecord, 72, CapabilityMask2, 53, 64",
    "PortInfoRecord, 72, LinkSpeedExtEnabled, 57, 67",
    "SlToVlRecord, 16, SL0, 4, 8",
    "SwitchInfoRecord, 24, LinearFDBCap, 2, 4",
    "LftRecord, 72, LinearForwardingTable, 3, 8",
    "MftRecord, 72, BlockNum, 3, 2",
    "SmInfoRecord, 32, SMState, 6, 24",
    "LinkRecord, 8, ToLID, 3, 4",
    "GuidInfoRecord, 72, GUID7, 11, 64",
    "ServiceRecord, 176, ServiceData64.1, 36, 168",
    "PKeyTableRecord, 72, PortNum, 2, 4",
    "PathRecord, 64, PacketLifeTime, 21, 56",
    "VlArbitrationRecord, 72, BlockNum, 2, 3",
    "McMemberRecord, 56, ProxyJoin, 17, 49",
    "MultiPathRecord, 24, DGIDCount, 20, 16",
    "InformInfoRecord, 64, ProducerType, 15, 57"
  })
  void recordsAreLaidOutAsInOpenSm(String record, int length, String name, int bit, int offset)
      throws ReflectiveOperationException {
    SaRecordLayout layout =
        (SaRecordLayout)
            Class.forName(SaFields.class.getName() + "$" + record).getField("LAYOUT").get(null);
    SaComponent component = layout.components().get(bit);
    assertThat(layout.length()).isEqualTo(length);
    assertThat(component.field().name()).isEqualTo(name);
    assertThat(component.bit()).isEqualTo(1L << bit);
    assertThat(component.offset()).isEqualTo(offset);
  }

  @Test
  void textAgreesUpToItsEndAndReservedBitsAlwaysAgree() {
    byte[] one = described("node\0left over");
    byte[] other = described("node");
    other[2] = 1;
    assertThat(NodeRecord.LAYOUT.agree(one, other, -1)).isTrue();
    assertThat(NodeRecord.LAYOUT.agree(one, described("node1"), -1)).isFalse();
    assertThat(NodeRecord.LAYOUT.agree(one, described("node1"), ~NodeRecord.DESCRIPTION.bit()))
        .isTrue();
  }

  private static byte[] described(String text) {
    byte[] record = new byte[NodeRecord.LAYOUT.length()];
    System.arraycopy(
        text.getBytes(US_ASCII), 0, record, NodeRecord.DESCRIPTION.offset(), text.length());
    return record;
  }
}
