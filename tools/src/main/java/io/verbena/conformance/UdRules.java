package io.verbena.conformance;

import static io.verbena.conformance.Finding.require;
import static io.verbena.conformance.Finding.requireEqual;
import static io.verbena.conformance.OperationRules.IMMEDIATE;
import static io.verbena.conformance.Trial.MTU;
import static io.verbena.conformance.Trial.QKEY;
import static io.verbena.packet.header.Operation.SEND_ONLY;
import static io.verbena.packet.header.Operation.SEND_ONLY_WITH_IMMEDIATE;

import io.verbena.conformance.control.Field;
import io.verbena.conformance.control.Message;
import io.verbena.packet.header.Deth;
import io.verbena.packet.header.Grh;
import io.verbena.packet.header.Opcode;
import io.verbena.packet.header.Packet;
import io.verbena.packet.header.Service;
import io.verbena.verbs.QueuePairType;
import io.verbena.verbs.SendRequest;
import java.io.IOException;
import java.nio.ByteBuffer;

/** Unreliable datagrams. */
final class UdRules {
  private static final int IPV4_HEADER = 20;

  private UdRules() {}

  private static void open(Trial t) throws IOException {
    t.open(t.setup().with(Field.TYPE, QueuePairType.UD));
    t.far.postReceive(1, 0, Grh.LENGTH + MTU);
  }

  /** Sends a datagram that has to be the first to complete the receive. */
  private static Message lands(Trial t, Draft datagram, byte[] data) throws IOException {
    t.transmit(datagram);
    Message done = t.far.receives(1, Grh.LENGTH + data.length);
    t.far.excuse(0, Grh.LENGTH);
    t.far.holds(Grh.LENGTH, data);
    return done;
  }

  @Checks("A datagram of any PSN lands behind 40 bytes, and its completion names its sender.")
  static void receive(Trial t) throws IOException {
    open(t);
    byte[] data = t.data(33);
    FarSide.requireField(lands(t, t.send(77, data), data), Field.SOURCE_QPN, t.ownNumber);
  }

  @Checks("The last 20 of those 40 bytes are the datagram's IPv4 header.")
  static void header(Trial t) throws IOException {
    open(t);
    byte[] data = t.data(32);
    lands(t, t.send(0, data), data);
    ByteBuffer header = ByteBuffer.wrap(t.far.bytes(Grh.LENGTH - IPV4_HEADER, IPV4_HEADER));
    int length = IPV4_HEADER + 8 + Packet.length(Opcode.of(Service.UD, SEND_ONLY), data.length);
    requireEqual("the IP version", 4, header.get(0) >> 4);
    requireEqual("the IP length", length, header.getShort(2));
    requireEqual("the IP protocol", 17, header.get(9));
  }

  @Checks("The immediate data of a datagram reaches the completion.")
  static void immediate(Trial t) throws IOException {
    open(t);
    byte[] data = t.data(16);
    Draft datagram = t.packet(SEND_ONLY_WITH_IMMEDIATE, 0, data).immediate(IMMEDIATE);
    FarSide.requireField(lands(t, datagram, data), Field.IMMEDIATE, IMMEDIATE);
  }

  @Checks("A datagram with a wrong Q_Key is dropped, and takes no receive.")
  static void qkey(Trial t) throws IOException {
    open(t);
    t.transmit(t.send(0, t.data(16)).with(packet -> packet.deth().set(QKEY + 1, t.ownNumber)));
    byte[] data = t.data(24);
    lands(t, t.send(1, data), data);
  }

  @Checks("A datagram goes out with the request's Q_Key and its sender's number.")
  static void send(Trial t) throws IOException {
    Deth deth = sent(t, 0x3333_4444);
    requireEqual("the Q_Key", 0x3333_4444, deth.qkey());
    require(deth.sourceQp() == t.farNumber(), "the sender's number in the DETH", "another");
  }

  @Checks("A Q_Key with its top bit set stands for the sender's own.")
  static void sendOwnQkey(Trial t) throws IOException {
    requireEqual("the Q_Key", QKEY, sent(t, Integer.MIN_VALUE).qkey());
  }

  private static Deth sent(Trial t, int qkey) throws IOException {
    open(t);
    t.far.post(
        FarSide.work(SendRequest.Kind.SEND, 2, 50)
            .with(Field.QPN, t.ownNumber)
            .with(Field.QKEY, qkey));
    Seen datagram = t.expect(SEND_ONLY, 0).carrying(t.far.bytes(0, 50));
    t.far.completes(2);
    return datagram.packet().deth();
  }
}
