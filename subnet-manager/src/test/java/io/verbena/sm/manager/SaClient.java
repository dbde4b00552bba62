package io.verbena.sm.manager;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import io.verbena.packet.mad.Mad;
import io.verbena.packet.mad.SaComponent;
import io.verbena.packet.mad.SaFields;
import io.verbena.packet.mad.SaFields.McMemberRecord;
import io.verbena.packet.mad.SmpFields.PortInfo;
import io.verbena.sm.fake.FakeFabric;
import io.verbena.sm.fake.FakePort;
import io.verbena.sm.port.MadPeer;
import io.verbena.sm.port.MadPort;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.stream.Stream;

/** A host that asks its master's SA, one request at a time. */
record SaClient(FakeFabric fabric, FakePort host) {
  /** Joins a group of the default partition, makes it if it is new, and returns its MLID. */
  int join(long group) throws IOException {
    byte[] record = new byte[McMemberRecord.LAYOUT.length()];
    ByteBuffer.wrap(record)
        .putLong(0xFF12L << 48)
        .putLong(group)
        .putLong(0xFE80L << 48)
        .putLong(host.guid());
    McMemberRecord.PKEY.set(record, 0xFFFF);
    McMemberRecord.JOIN_STATE.set(record, McMemberRecord.FULL_MEMBER);
    byte[] request =
        Mad.bytesOf(
            SaFields.MGMT_CLASS,
            SaFields.CLASS_VERSION,
            Mad.METHOD_SET,
            McMemberRecord.LAYOUT.attributeId());
    SaFields.COMPONENT_MASK.set(
        request,
        Stream.of(
                McMemberRecord.MGID,
                McMemberRecord.PORT_GID,
                McMemberRecord.QKEY,
                McMemberRecord.PKEY,
                McMemberRecord.SL,
                McMemberRecord.FLOW_LABEL,
                McMemberRecord.TCLASS,
                McMemberRecord.JOIN_STATE)
            .mapToLong(SaComponent::bit)
            .sum());
    System.arraycopy(record, 0, request, SaFields.DATA_OFFSET, record.length);
    try (MadPort port = fabric.openClient(host)) {
      port.send(request, MadPeer.of((int) host.get(PortInfo.MASTER_SM_LID), Mad.GSI_QP), 0);
      byte[] response = requireNonNull(port.receive(30_000), "the SA's answer").message();
      assertThat(Mad.STATUS.get(response)).isZero();
      return McMemberRecord.MLID.get(
          Arrays.copyOfRange(response, SaFields.DATA_OFFSET, Mad.LENGTH));
    }
  }
}
