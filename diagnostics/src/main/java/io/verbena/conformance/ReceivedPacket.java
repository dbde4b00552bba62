package io.verbena.conformance;

import io.verbena.packet.header.AethSyndrome;
import io.verbena.packet.header.ExtendedHeader;
import io.verbena.packet.header.Operation;
import io.verbena.packet.header.Packet;
import java.util.Arrays;

/**
 * A packet from the far side.
 *
 * @param psn counted from the first PSN of the requests that it belongs to, or answers
 */
record ReceivedPacket(Packet packet, int psn) {
  boolean is(Operation operation, int psn) {
    return packet.operation() == operation && this.psn == psn;
  }

  /** Whether it is an ACK, and so neither a NAK nor a response with a result. */
  boolean isAck() {
    return packet.operation() == Operation.ACKNOWLEDGE && !isNak();
  }

  boolean isNak() {
    return packet.opcode().has(ExtendedHeader.AETH)
        && AethSyndrome.kind(syndrome()) != AethSyndrome.ACK;
  }

  boolean isNak(int syndrome) {
    return isNak() && syndrome() == syndrome;
  }

  int syndrome() {
    return packet.aeth().syndrome();
  }

  byte[] payload() {
    byte[] payload = new byte[packet.payloadLength()];
    packet.buffer().get(packet.payloadOffset(), payload);
    return payload;
  }

  ReceivedPacket carrying(byte[] expected) {
    byte[] payload = payload();
    RuleAbortedException.requireEqual(
        "in " + this + " a payload of length", expected.length, payload.length);
    RuleAbortedException.require(
        Arrays.equals(payload, expected), "the memory's bytes in " + this, "others");
    return this;
  }

  static String nameOf(int syndrome) {
    return switch (syndrome) {
      case AethSyndrome.NAK_PSN_SEQUENCE -> "a sequence NAK";
      case AethSyndrome.NAK_INVALID_REQUEST -> "an invalid-request NAK";
      case AethSyndrome.NAK_REMOTE_ACCESS -> "a remote-access NAK";
      case AethSyndrome.NAK_REMOTE_OPERATIONAL -> "a remote-operational NAK";
      default ->
          switch (AethSyndrome.kind(syndrome)) {
            case AethSyndrome.ACK -> "an ACK";
            case AethSyndrome.RNR_NAK -> "an RNR NAK with timer " + (syndrome & 0x1F);
            default -> "the reserved syndrome 0x%02x".formatted(syndrome);
          };
    };
  }

  static String at(Object what, int psn) {
    return "%s at PSN %+d".formatted(what, psn);
  }

  @Override
  public String toString() {
    return at(isAck() || isNak() ? nameOf(syndrome()) : packet.opcode(), psn);
  }
}
