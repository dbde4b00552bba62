package io.verbena.packet.mad;

import static org.assertj.core.api.Assertions.assertThat;

import io.verbena.packet.capture.SharedCaptures;
import io.verbena.packet.header.Packet;
import io.verbena.packet.mad.CmFields.Rep;
import io.verbena.packet.mad.CmFields.Req;
import java.io.IOException;
import java.util.HexFormat;
import org.junit.jupiter.api.Test;

/** Captured messages against the values that tshark 4.0 shows for them. */
class CmTest {
  private static final String RPING = "rxe/rping.pcap";
  private static final long CLIENT_ID = 0x23B2764FL;
  private static final long SERVER_ID = 0x94A4AC46L;

  @Test
  void aRequestOfLibrdmacm() throws IOException {
    Captured req = captured(RPING, 1, CmMessage.REQ);
    req.has(Mad.TRANSACTION_ID, 0x2_4F76_B223L)
        .has(CmFields.LOCAL_COMM_ID, CLIENT_ID)
        .has(Req.SERVICE_ID, 0x0106_1C06)
        .has(Req.LOCAL_CA_GUID, 0xFF_FE00_0003L)
        .has(Req.LOCAL_QPN, 0x18)
        .has(Req.RESPONDER_RESOURCES, 1)
        .has(Req.INITIATOR_DEPTH, 1)
        .has(Req.REMOTE_CM_TIMEOUT, 0x14)
        .has(Req.TRANSPORT_SERVICE, 0)
        .has(Req.FLOW_CONTROL, 0)
        .has(Req.STARTING_PSN, 0xBC06E9)
        .has(Req.LOCAL_CM_TIMEOUT, 0x14)
        .has(Req.RETRY_COUNT, 7)
        .has(Req.PKEY, 0xFFFF)
        .has(Req.PATH_MTU, 3)
        .has(Req.RDC_EXISTS, 0)
        .has(Req.RNR_RETRY_COUNT, 7)
        .has(Req.MAX_CM_RETRIES, 15)
        .has(Req.SRQ, 0)
        .has(Req.PRIMARY.localLid(), 65535)
        .has(Req.PRIMARY.localGid(), "00000000000000000000ffffc0000203")
        .has(Req.PRIMARY.remoteGid(), "00000000000000000000ffffc0000202")
        .has(Req.PRIMARY.trafficClass(), 0)
        .has(Req.PRIMARY.hopLimit(), 0x40)
        .has(Req.PRIMARY.ackTimeout(), 0x11)
        .has(IpCmHeader.REQ.version, 0)
        .has(IpCmHeader.REQ.ipVersion, 4)
        .has(IpCmHeader.REQ.sourcePort, 0xAEFD)
        .has(IpCmHeader.REQ.sourceAddress, "000000000000000000000000c0000203")
        .has(IpCmHeader.REQ.destinationAddress, "000000000000000000000000c0000202");
    // tshark misreads this word. Its bytes are 54 ca 90 00.
    req.has(Req.PRIMARY.flowLabel(), 0x54CA9).has(Req.PRIMARY.packetRate(), 0);
    assertThat(IpCmHeader.REQ.port(req.mad.getLong(Req.SERVICE_ID))).isEqualTo(7174);
  }

  @Test
  void aRequestOfAnAdapterOnNativeInfiniBand() throws IOException {
    Captured req = captured(SharedCaptures.NATIVE, 7, CmMessage.REQ);
    req.has(Req.SERVICE_ID, 0x1000_0000_0000_0404L)
        .has(Req.LOCAL_CA_GUID, 0x0002_C902_0024_F634L)
        .has(Req.LOCAL_QPN, 0x870408)
        .has(Req.RESPONDER_RESOURCES, 4)
        .has(Req.INITIATOR_DEPTH, 0)
        .has(Req.RETRY_COUNT, 0)
        .has(Req.PATH_MTU, 4)
        .has(Req.SRQ, 1)
        .has(Req.PRIMARY.localLid(), 4)
        .has(Req.PRIMARY.remoteLid(), 1)
        .has(Req.PRIMARY.remoteGid(), "fe800000000000000002c9020020b4dd")
        .has(Req.PRIMARY.subnetLocal(), 1)
        .has(Req.PRIMARY.ackTimeout(), 0x13);
    assertThat(req.mad.getBytes(Req.PRIVATE_DATA)).startsWith(0, 0, 4, 5, 0, 0, 0xFF, 0xF4);
    assertThat(IpCmHeader.REQ.port(req.mad.getLong(Req.SERVICE_ID))).isEqualTo(-1);
  }

  @Test
  void aReply() throws IOException {
    captured(RPING, 2, CmMessage.REP)
        .has(CmFields.LOCAL_COMM_ID, SERVER_ID)
        .has(CmFields.REMOTE_COMM_ID, CLIENT_ID)
        .has(Rep.LOCAL_QPN, 0x18)
        .has(Rep.STARTING_PSN, 0x041939)
        .has(Rep.RESPONDER_RESOURCES, 1)
        .has(Rep.INITIATOR_DEPTH, 1)
        .has(Rep.TARGET_ACK_DELAY, 15)
        .has(Rep.FAILOVER_ACCEPTED, 0)
        .has(Rep.RNR_RETRY_COUNT, 7)
        .has(Rep.SRQ, 0)
        .has(Rep.LOCAL_CA_GUID, 0xFF_FE00_0002L);
  }

  @Test
  void theMessagesThatConfirmAndEndAConnection() throws IOException {
    captured(RPING, 3, CmMessage.RTU)
        .has(CmFields.LOCAL_COMM_ID, CLIENT_ID)
        .has(CmFields.REMOTE_COMM_ID, SERVER_ID);
    captured(RPING, 28, CmMessage.DREQ)
        .has(CmFields.LOCAL_COMM_ID, CLIENT_ID)
        .has(CmFields.Dreq.REMOTE_QPN, 0x18);
    captured(RPING, 29, CmMessage.DREP)
        .has(CmFields.LOCAL_COMM_ID, SERVER_ID)
        .has(CmFields.REMOTE_COMM_ID, CLIENT_ID);
  }

  /** tshark does not take these apart, so the datagram that they lead to is the witness. */
  @Test
  void aServiceIdResolution() throws IOException {
    String udaddy = "rxe/udaddy_sidr.pcap";
    Captured request = captured(udaddy, 1, CmMessage.SIDR_REQ);
    request.has(CmFields.SidrReq.PKEY, 0xFFFF).has(CmFields.SidrReq.SERVICE_ID, 0x0111_1C06);
    Packet datagram = SharedCaptures.packet(udaddy, 3).packet();
    captured(udaddy, 2, CmMessage.SIDR_REP)
        .has(CmFields.SidrRep.REQUEST_ID, request.mad.getLong(CmFields.SidrReq.REQUEST_ID))
        .has(CmFields.SidrRep.SERVICE_ID, 0x0111_1C06)
        .has(CmFields.SidrRep.QPN, datagram.bth().destinationQp())
        .has(CmFields.SidrRep.QKEY, datagram.deth().qkey());
  }

  private static Captured captured(String name, int frame, CmMessage message) throws IOException {
    Packet packet = SharedCaptures.packet(name, frame).packet();
    Mad mad = Mad.read(packet.buffer(), packet.payloadOffset());
    assertThat(CmMessage.of(mad)).isEqualTo(message);
    return new Captured(mad);
  }

  private record Captured(Mad mad) {
    Captured has(MadField field, long value) {
      assertThat(mad.getLong(field)).as(field.name()).isEqualTo(value);
      return this;
    }

    Captured has(MadField field, String hex) {
      assertThat(HexFormat.of().formatHex(mad.getBytes(field))).as(field.name()).isEqualTo(hex);
      return this;
    }
  }
}
