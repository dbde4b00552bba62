package io.verbena.conformance;

import static io.verbena.conformance.OperationRules.IMMEDIATE;
import static io.verbena.conformance.RuleAbortedException.require;
import static io.verbena.conformance.RuleAbortedException.requireEqual;
import static io.verbena.conformance.RuleTrial.MTU;
import static io.verbena.conformance.RuleTrial.QKEY;
import static io.verbena.packet.header.Operation.SEND_ONLY;
import static io.verbena.packet.header.Operation.SEND_ONLY_WITH_IMMEDIATE;

import io.verbena.conformance.control.TesterField;
import io.verbena.conformance.control.TesterMessage;
import io.verbena.packet.header.Deth;
import io.verbena.packet.header.Grh;
import io.verbena.packet.header.Opcode;
import io.verbena.packet.header.Packet;
import io.verbena.packet.header.TransportService;
import io.verbena.verbs.QueuePairType;
import io.verbena.verbs.SendRequest;
import java.io.IOException;
import java.nio.ByteBuffer;

/** Rules that check how a UD queue pair sends and receives. */
final class UdRules {
  private static final int IPV4_HEADER = 20;

  private UdRules() {}

  private static void open(RuleTrial t) throws IOException {
    t.open(t.setup().with(TesterField.TYPE, QueuePairType.UD));
    t.far.postReceive(1, 0, Grh.LENGTH + MTU);
  }

  /** Sends a datagram that has to be the first to complete the receive. */
  private static TesterMessage lands(RuleTrial t, OutgoingPacket datagram, byte[] data)
      throws IOException {
    t.transmit(datagram);
    TesterMessage done = t.far.receives(1, Grh.LENGTH + data.length);
    t.far.allowAnyBytes(0, Grh.LENGTH);
    t.far.holds(Grh.LENGTH, data);
    return done;
  }

  @RuleDescription(
      "A datagram of any PSN lands behind 40 bytes, and its completion names its sender.")
  static void receive(RuleTrial t) throws IOException {
    open(t);
    byte[] data = t.data(33);
    DeviceUnderTest.requireField(
        lands(t, t.send(77, data), data), TesterField.SOURCE_QPN, t.ownNumber);
  }

  @RuleDescription("The last 20 of those 40 bytes are the datagram's IPv4 header.")
  static void header(RuleTrial t) throws IOException {
    open(t);
    byte[] data = t.data(32);
    lands(t, t.send(0, data), data);
    ByteBuffer header = ByteBuffer.wrap(t.far.bytes(Grh.LENGTH - IPV4_HEADER, IPV4_HEADER));
    int length =
        IPV4_HEADER + 8 + Packet.length(Opcode.of(TransportService.UD, SEND_ONLY), data.length);
    requireEqual("the IP version", 4, header.get(0) >> 4);
    requireEqual("the IP length", length, header.getShort(2));
    requireEqual("the IP protocol", 17, header.get(9));
  }

  @RuleDescription("The immediate data of a datagram reaches the completion.")
  static void immediate(RuleTrial t) throws IOException {
    open(t);
    byte[] data = t.data(16);
    OutgoingPacket datagram = t.packet(SEND_ONLY_WITH_IMMEDIATE, 0, data).immediate(IMMEDIATE);
    DeviceUnderTest.requireField(lands(t, datagram, data), TesterField.IMMEDIATE, IMMEDIATE);
  }

  @RuleDescription("A datagram with a wrong Q_Key is dropped, and takes no receive.")
  static void qkey(RuleTrial t) throws IOException {
    open(t);
    t.transmit(t.send(0, t.data(16)).with(packet -> packet.deth().set(QKEY + 1, t.ownNumber)));
    byte[] data = t.data(24);
    lands(t, t.send(1, data), data);
  }

  @RuleDescription("A datagram goes out with the request's Q_Key and its sender's number.")
  static void send(RuleTrial t) throws IOException {
    Deth deth = sent(t, 0x3333_4444);
    requireEqual("the Q_Key", 0x3333_4444, deth.qkey());
    require(deth.sourceQp() == t.farNumber(), "the sender's number in the DETH", "another");
  }

  @RuleDescription("A Q_Key with its top bit set stands for the sender's own.")
  static void sendOwnQkey(RuleTrial t) throws IOException {
    requireEqual("the Q_Key", QKEY, sent(t, Integer.MIN_VALUE).qkey());
  }

  private static Deth sent(RuleTrial t, int qkey) throws IOException {
    open(t);
    t.far.post(
        DeviceUnderTest.work(SendRequest.Kind.SEND, 2, 50)
            .with(TesterField.QPN, t.ownNumber)
            .with(TesterField.QKEY, qkey));
    ReceivedPacket datagram = t.expect(SEND_ONLY, 0).carrying(t.far.bytes(0, 50));
    t.far.completes(2);
    return datagram.packet().deth();
  }
}
