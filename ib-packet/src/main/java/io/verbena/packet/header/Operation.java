package io.verbena.packet.header;

import static io.verbena.packet.header.ExtendedHeader.AETH;
import static io.verbena.packet.header.ExtendedHeader.ATOMIC_ACK_ETH;
import static io.verbena.packet.header.ExtendedHeader.ATOMIC_ETH;
import static io.verbena.packet.header.ExtendedHeader.CNP_RESERVED;
import static io.verbena.packet.header.ExtendedHeader.FETH;
import static io.verbena.packet.header.ExtendedHeader.IETH;
import static io.verbena.packet.header.ExtendedHeader.IMM_DT;
import static io.verbena.packet.header.ExtendedHeader.MASK_ETH;
import static io.verbena.packet.header.ExtendedHeader.RETH;

import java.util.List;

/** What a packet asks for or answers: the low five bits of an opcode, with the headers it needs. */
public enum Operation {
  SEND_FIRST(0x00, Kind.SEND, Position.FIRST),
  SEND_MIDDLE(0x01, Kind.SEND, Position.MIDDLE),
  SEND_LAST(0x02, Kind.SEND, Position.LAST),
  SEND_LAST_WITH_IMMEDIATE(0x03, Kind.SEND, Position.LAST, IMM_DT),
  SEND_ONLY(0x04, Kind.SEND, Position.ONLY),
  SEND_ONLY_WITH_IMMEDIATE(0x05, Kind.SEND, Position.ONLY, IMM_DT),
  WRITE_FIRST(0x06, Kind.WRITE, Position.FIRST, RETH),
  WRITE_MIDDLE(0x07, Kind.WRITE, Position.MIDDLE),
  WRITE_LAST(0x08, Kind.WRITE, Position.LAST),
  WRITE_LAST_WITH_IMMEDIATE(0x09, Kind.WRITE, Position.LAST, IMM_DT),
  WRITE_ONLY(0x0A, Kind.WRITE, Position.ONLY, RETH),
  WRITE_ONLY_WITH_IMMEDIATE(0x0B, Kind.WRITE, Position.ONLY, RETH, IMM_DT),
  READ_REQUEST(0x0C, Kind.READ, Position.ONLY, RETH),
  READ_RESPONSE_FIRST(0x0D, Kind.READ_RESPONSE, Position.FIRST, AETH),
  READ_RESPONSE_MIDDLE(0x0E, Kind.READ_RESPONSE, Position.MIDDLE),
  READ_RESPONSE_LAST(0x0F, Kind.READ_RESPONSE, Position.LAST, AETH),
  READ_RESPONSE_ONLY(0x10, Kind.READ_RESPONSE, Position.ONLY, AETH),
  ACKNOWLEDGE(0x11, Kind.ACKNOWLEDGE, Position.ONLY, AETH),
  ATOMIC_ACKNOWLEDGE(0x12, Kind.ATOMIC_ACKNOWLEDGE, Position.ONLY, AETH, ATOMIC_ACK_ETH),
  COMPARE_SWAP(0x13, Kind.ATOMIC, Position.ONLY, ATOMIC_ETH),
  FETCH_ADD(0x14, Kind.ATOMIC, Position.ONLY, ATOMIC_ETH),
  SEND_LAST_WITH_INVALIDATE(0x16, Kind.SEND, Position.LAST, IETH),
  SEND_ONLY_WITH_INVALIDATE(0x17, Kind.SEND, Position.ONLY, IETH),
  FLUSH(0x1C, Kind.FLUSH, Position.ONLY, FETH, RETH),
  ATOMIC_WRITE(0x1D, Kind.ATOMIC_WRITE, Position.ONLY, RETH),
  // Verbena's own, among the opcodes that are left to manufacturers.
  MASKED_COMPARE_SWAP_4(0xC0, Kind.ATOMIC, Position.ONLY, ATOMIC_ETH, MASK_ETH),
  MASKED_COMPARE_SWAP_8(0xC1, Kind.ATOMIC, Position.ONLY, ATOMIC_ETH, MASK_ETH),
  MASKED_FETCH_ADD_4(0xC2, Kind.ATOMIC, Position.ONLY, ATOMIC_ETH, MASK_ETH),
  MASKED_FETCH_ADD_8(0xC3, Kind.ATOMIC, Position.ONLY, ATOMIC_ETH, MASK_ETH),
  /** An ACK that also tells which later packets are held, and what a switch stamped. */
  REPORT(0xC4, Kind.REPORT, Position.ONLY, AETH, ExtendedHeader.REPORT_ETH),
  /** Asks for a REPORT. It takes no PSN: that field has a number for the REPORT to repeat. */
  PROBE(0xC5, Kind.PROBE, Position.ONLY),
  CONGESTION_NOTIFICATION(0x01, Kind.CONGESTION_NOTIFICATION, Position.ONLY, CNP_RESERVED);

  /** The kind of message that a packet is part of. */
  public enum Kind {
    SEND,
    WRITE,
    READ,
    ATOMIC,
    FLUSH,
    ATOMIC_WRITE,
    READ_RESPONSE,
    ACKNOWLEDGE,
    ATOMIC_ACKNOWLEDGE,
    REPORT,
    PROBE,
    CONGESTION_NOTIFICATION;

    public boolean isResponse() {
      return this == READ_RESPONSE
          || this == ACKNOWLEDGE
          || this == ATOMIC_ACKNOWLEDGE
          || this == REPORT;
    }

    public boolean carriesPayload() {
      return this == SEND
          || this == WRITE
          || this == READ_RESPONSE
          || this == ATOMIC_WRITE
          || this == REPORT;
    }
  }

  private enum Position {
    FIRST,
    MIDDLE,
    LAST,
    ONLY
  }

  private final int code;
  private final Kind kind;
  private final Position position;

  @SuppressWarnings("ImmutableEnumChecker") // List.of is immutable.
  private final List<ExtendedHeader> headers;

  Operation(int code, Kind kind, Position position, ExtendedHeader... headers) {
    this.code = code;
    this.kind = kind;
    this.position = position;
    this.headers = List.of(headers);
  }

  public static Operation send(boolean first, boolean last, boolean immediate) {
    if (!last) {
      return first ? SEND_FIRST : SEND_MIDDLE;
    }
    if (immediate) {
      return first ? SEND_ONLY_WITH_IMMEDIATE : SEND_LAST_WITH_IMMEDIATE;
    }
    return first ? SEND_ONLY : SEND_LAST;
  }

  public static Operation write(boolean first, boolean last, boolean immediate) {
    if (!last) {
      return first ? WRITE_FIRST : WRITE_MIDDLE;
    }
    if (immediate) {
      return first ? WRITE_ONLY_WITH_IMMEDIATE : WRITE_LAST_WITH_IMMEDIATE;
    }
    return first ? WRITE_ONLY : WRITE_LAST;
  }

  public static Operation readResponse(boolean first, boolean last) {
    if (!last) {
      return first ? READ_RESPONSE_FIRST : READ_RESPONSE_MIDDLE;
    }
    return first ? READ_RESPONSE_ONLY : READ_RESPONSE_LAST;
  }

  public static Operation masked(boolean add, boolean eightBytes) {
    if (add) {
      return eightBytes ? MASKED_FETCH_ADD_8 : MASKED_FETCH_ADD_4;
    }
    return eightBytes ? MASKED_COMPARE_SWAP_8 : MASKED_COMPARE_SWAP_4;
  }

  /** The whole opcode. Verbena's own start at 0xC0 for RC, and at 0xE0 for XRC. */
  int codeIn(TransportService service) {
    return code | service.prefix();
  }

  /** The bytes that an atomic works on. */
  public int atomicWidth() {
    return this == MASKED_COMPARE_SWAP_4 || this == MASKED_FETCH_ADD_4 ? 4 : 8;
  }

  public Kind kind() {
    return kind;
  }

  public boolean startsMessage() {
    return position == Position.FIRST || position == Position.ONLY;
  }

  public boolean isMiddle() {
    return this == SEND_MIDDLE || this == WRITE_MIDDLE || this == READ_RESPONSE_MIDDLE;
  }

  public boolean endsMessage() {
    return position == Position.LAST || position == Position.ONLY;
  }

  /** FIRST and MIDDLE carry exactly one MTU; LAST 1 byte to an MTU; ONLY up to an MTU. */
  public boolean allowsPayload(int length, int mtu) {
    if (!endsMessage()) {
      return length == mtu;
    }
    return length <= mtu && (length > 0 || startsMessage());
  }

  List<ExtendedHeader> headers() {
    return headers;
  }
}
