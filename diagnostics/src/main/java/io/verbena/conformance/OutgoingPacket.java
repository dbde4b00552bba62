package io.verbena.conformance;

import io.verbena.packet.header.Bth;
import io.verbena.packet.header.Opcode;
import io.verbena.packet.header.Operation;
import io.verbena.packet.header.Packet;
import io.verbena.packet.header.TransportService;
import java.nio.ByteBuffer;
import java.util.function.Consumer;

/** A packet that is yet to be sent. Nothing here stops it from being wrong. */
final class OutgoingPacket {
  private final ByteBuffer bytes;
  private final Packet packet;
  private Consumer<ByteBuffer> afterSealing = _ -> {};

  /** The last packet of a reliable request asks for an ACK. */
  OutgoingPacket(Opcode opcode, int destinationQp, int psn, byte[] payload) {
    Operation operation = opcode.operation();
    boolean asks =
        opcode.service() == TransportService.RC
            && operation.endsMessage()
            && !operation.kind().isResponse();
    int flags = Bth.MIG_REQ | (asks ? Bth.ACK_REQUEST : 0);
    bytes = ByteBuffer.allocate(Packet.length(opcode, payload.length));
    packet =
        new Packet()
            .start(bytes, 0, opcode, payload.length, flags, Bth.DEFAULT_PKEY, destinationQp, psn);
    bytes.put(packet.payloadOffset(), payload);
  }

  OutgoingPacket reth(long address, int rkey, long length) {
    packet.reth().set(address, rkey, length);
    return this;
  }

  OutgoingPacket immediate(int data) {
    packet.immDt().set(data);
    return this;
  }

  OutgoingPacket ackRequest(boolean on) {
    return header(view -> view.put(8, (byte) (on ? 0x80 : 0)));
  }

  OutgoingPacket pkey(int pkey) {
    return header(view -> view.putShort(2, (short) pkey));
  }

  /** Fills in extended headers. */
  OutgoingPacket with(Consumer<Packet> edit) {
    edit.accept(packet);
    return this;
  }

  /** Changes any bytes, or cuts them by the limit. The ICRC will suit the result. */
  OutgoingPacket header(Consumer<ByteBuffer> edit) {
    edit.accept(bytes);
    return this;
  }

  /** Changes bytes once the ICRC is written. */
  OutgoingPacket afterSealing(Consumer<ByteBuffer> edit) {
    afterSealing = edit;
    return this;
  }

  ByteBuffer seal(Consumer<ByteBuffer> sealer) {
    ByteBuffer sealed = bytes.slice();
    sealer.andThen(afterSealing).accept(sealed);
    return sealed;
  }
}
