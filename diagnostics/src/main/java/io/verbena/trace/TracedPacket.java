package io.verbena.trace;

import io.verbena.packet.capture.CapturedFrame;
import io.verbena.packet.capture.DecodedFrame;
import io.verbena.packet.header.Bth;
import io.verbena.packet.header.Opcode;
import io.verbena.packet.header.Operation;
import io.verbena.packet.header.Packet;
import io.verbena.packet.header.TransportService;
import io.verbena.packet.mad.Mad;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.util.Map;
import java.util.OptionalInt;
import org.jspecify.annotations.Nullable;

/**
 * A packet of a trace, with as much as could be read of it.
 *
 * @param isRepeat whether the trace has this very sending already, from an earlier point of its way
 * @param isCopy whether a capture has this very sending already, from another interface or host
 * @param packet null unless the packet is well formed, and all of its headers were kept
 */
public record TracedPacket(
    CapturedFrame frame,
    DecodedFrame.Announced decoded,
    PacketAddresses ends,
    Origin origin,
    boolean isRepeat,
    boolean isCopy,
    @Nullable Packet packet)
    implements TraceEvent {
  /** How a recording came by a packet. */
  public enum Origin {
    CAPTURED,
    SENT,
    RECEIVED
  }

  TracedPacket asCopy() {
    return new TracedPacket(frame, decoded, ends, origin, isRepeat, true, packet);
  }

  /** Returns the packet of a frame, or null if its headers cannot be read. */
  static @Nullable Packet packetOf(CapturedFrame frame, DecodedFrame.Announced decoded) {
    return switch (decoded) {
      case DecodedFrame.Transport whole -> whole.packet();
      case DecodedFrame.Cut cut -> padded(frame.bytes(), cut);
      case DecodedFrame.Malformed _ -> null;
    };
  }

  /** A cut packet with zeros for what is missing. A cut train is taken for its first packet. */
  private static @Nullable Packet padded(ByteBuffer frame, DecodedFrame.Cut cut) {
    int kept = frame.limit() - cut.bthOffset();
    Bth bth = new Bth().wrap(frame, cut.bthOffset());
    Opcode opcode = kept < Bth.LENGTH ? null : Opcode.of(bth.opcode());
    if (opcode == null || kept < opcode.headerLength()) {
      return null;
    }
    int length =
        mayBeTrain(cut, opcode) ? Packet.length(opcode, -bth.padCount() & 3) : cut.length();
    ByteBuffer bytes = ByteBuffer.allocate(length);
    bytes.put(0, frame, cut.bthOffset(), Math.min(kept, length));
    Packet padded = new Packet();
    return padded.parse(bytes, 0, length) == null ? padded : null;
  }

  /** Whether a cut frame has a length that no one packet of its opcode has. */
  private static boolean mayBeTrain(DecodedFrame.Cut cut, Opcode opcode) {
    int payload = cut.length() - Packet.length(opcode, 0);
    Operation operation = opcode.operation();
    return payload < 0
        || payload > (operation.kind().carriesPayload() ? Packet.MAX_PAYLOAD : 0)
        || (!operation.endsMessage() && Integer.bitCount(payload) != 1);
  }

  /** Null if the frame ends before the BTH does. */
  public @Nullable Bth bth() {
    return kept() < Bth.LENGTH ? null : new Bth().wrap(frame.bytes(), decoded.bthOffset());
  }

  /** Empty if it cannot be told. */
  public OptionalInt payloadLength() {
    return packet == null
            || (decoded instanceof DecodedFrame.Cut cut && mayBeTrain(cut, packet.opcode()))
        ? OptionalInt.empty()
        : OptionalInt.of(packet.payloadLength());
  }

  public boolean isCut() {
    return decoded instanceof DecodedFrame.Cut;
  }

  /** Null if it cannot be checked. */
  public @Nullable Boolean icrcHolds() {
    return switch (decoded) {
      case DecodedFrame.Transport whole -> whole.icrcHolds();
      case DecodedFrame.Malformed malformed -> malformed.icrcHolds();
      case DecodedFrame.Cut _ -> null;
    };
  }

  /** The MAD of a datagram to or from QP0 or QP1, if all of it was kept. */
  public @Nullable Mad mad() {
    return isManagement() && packet != null && kept() >= packet.opcode().headerLength() + Mad.LENGTH
        ? Mad.read(packet.buffer(), packet.payloadOffset())
        : null;
  }

  public boolean isManagement() {
    return packet != null
        && packet.opcode().service() == TransportService.UD
        && Math.min(packet.bth().destinationQp(), packet.deth().sourceQp()) <= Mad.GSI_QP
        && packet.payloadLength() >= Mad.LENGTH;
  }

  private int kept() {
    return frame.bytes().limit() - decoded.bthOffset();
  }

  @Override
  public Instant time() {
    return frame.time();
  }

  @Override
  public String summary() {
    return HumanFormat.summary(this);
  }

  @Override
  public Map<String, @Nullable Object> fields() {
    return EventFields.of(this);
  }
}
