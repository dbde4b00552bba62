package io.verbena.packet.header;

import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * A reusable view of one transport packet, from its BTH to its ICRC. It either parses a received
 * packet or lays out a new one; the header accessors are valid for the headers that the opcode has.
 */
public final class Packet {
  public static final int ICRC_LENGTH = 4;
  public static final int MAX_PAYLOAD = 4096;
  public static final int MIN_LENGTH = Bth.LENGTH + ICRC_LENGTH;

  /** An XRC WRITE ONLY with immediate, at the largest MTU. */
  public static final int MAX_LENGTH =
      MIN_LENGTH + Xrceth.LENGTH + Reth.LENGTH + ImmDt.LENGTH + MAX_PAYLOAD;

  /** Why bytes are not a packet. */
  public enum Defect {
    TRUNCATED,
    BAD_LENGTH,
    BAD_VERSION,
    UNKNOWN_OPCODE
  }

  private final Bth bth = new Bth();
  private final Deth deth = new Deth();
  private final Xrceth xrceth = new Xrceth();
  private final Feth feth = new Feth();
  private final Reth reth = new Reth();
  private final AtomicEth atomicEth = new AtomicEth();
  private final MaskEth maskEth = new MaskEth();
  private final Aeth aeth = new Aeth();
  private final AtomicAckEth atomicAckEth = new AtomicAckEth();
  private final ReportEth reportEth = new ReportEth();
  private final ImmDt immDt = new ImmDt();
  private final Ieth ieth = new Ieth();

  private ByteBuffer buffer = ByteBuffer.allocate(0);
  private int offset;
  private Opcode opcode = Opcode.of(TransportService.RC, Operation.SEND_ONLY);
  private int payloadLength;

  /** The length of a packet, BTH to ICRC, with this opcode and payload. */
  public static int length(Opcode opcode, int payloadLength) {
    return opcode.headerLength() + payloadLength + Bth.padFor(payloadLength) + ICRC_LENGTH;
  }

  /** Views {@code length} bytes as a packet. Returns what is wrong with them, or null. */
  public @Nullable Defect parse(ByteBuffer buffer, int offset, int length) {
    if (length < MIN_LENGTH) {
      return Defect.TRUNCATED;
    }
    bth.wrap(buffer, offset);
    if (bth.version() != 0) {
      return Defect.BAD_VERSION;
    }
    Opcode found = Opcode.of(bth.opcode());
    if (found == null) {
      return Defect.UNKNOWN_OPCODE;
    }
    int payload = length - found.headerLength() - bth.padCount() - ICRC_LENGTH;
    if (payload < 0) {
      return Defect.TRUNCATED;
    }
    if (length % 4 != 0
        || payload > MAX_PAYLOAD
        || (payload > 0 && !found.operation().kind().carriesPayload())) {
      return Defect.BAD_LENGTH;
    }
    moveTo(buffer, offset, found, payload);
    return null;
  }

  /**
   * Starts a packet of {@link #length(Opcode, int)} bytes: writes its BTH and its pad. The caller
   * fills in the extended headers, the payload and the ICRC.
   *
   * @param flags the flags of {@link Bth}
   */
  public Packet start(
      ByteBuffer buffer,
      int offset,
      Opcode opcode,
      int payloadLength,
      int flags,
      int pkey,
      int destinationQp,
      int psn) {
    moveTo(buffer, offset, opcode, payloadLength);
    int pad = Bth.padFor(payloadLength);
    bth.wrap(buffer, offset).set(opcode.code(), flags, pad, pkey, destinationQp, psn);
    if (pad != 0) {
      buffer.putInt(payloadOffset() + payloadLength + pad - 4, 0);
    }
    return this;
  }

  /**
   * Lays out {@code count} more packets like this MIDDLE one behind it, with the PSNs that follow.
   */
  public void repeat(int count) {
    int length = length();
    long start = buffer.getLong(offset);
    int psn = bth.psn();
    boolean xrc = opcode.has(ExtendedHeader.XRCETH);
    for (int copy = 1; copy <= count; copy++) {
      int at = offset + copy * length;
      buffer.putLong(at, start).putInt(at + Long.BYTES, Psn.add(psn, copy));
      if (xrc) {
        buffer.putInt(at + Bth.LENGTH, buffer.getInt(offset + Bth.LENGTH));
      }
    }
  }

  /**
   * How many packets, up to {@code most}, are like this one and lie behind it with the PSNs that
   * follow. This one counts, and none that asks for an ACK joins a run.
   */
  public int runLength(int most) {
    int length = length();
    long start = buffer.getLong(offset);
    int psn = buffer.getInt(offset + Long.BYTES);
    int count = 1;
    for (int at = offset + length;
        count < most
            && psn >= 0
            && buffer.getLong(at) == start
            && buffer.getInt(at + Long.BYTES) == psn + count;
        at += length) {
      count++;
    }
    return count;
  }

  /** Writes a whole RoCEv2 congestion notification, but for its ICRC. */
  public Packet startCnp(ByteBuffer buffer, int offset, int pkey, int destinationQp) {
    Opcode cnp = Opcode.of(TransportService.CNP, Operation.CONGESTION_NOTIFICATION);
    start(buffer, offset, cnp, 0, Bth.BECN, pkey, destinationQp, 0);
    int reserved = at(ExtendedHeader.CNP_RESERVED);
    buffer.putLong(reserved, 0).putLong(reserved + 8, 0);
    return this;
  }

  // References rarely change from one packet to the next, and storing one costs a GC barrier.
  @SuppressWarnings("ReferenceEquality")
  private void moveTo(ByteBuffer buffer, int offset, Opcode opcode, int payloadLength) {
    if (this.buffer != buffer) {
      this.buffer = buffer;
    }
    if (this.opcode != opcode) {
      this.opcode = opcode;
    }
    this.offset = offset;
    this.payloadLength = payloadLength;
  }

  public ByteBuffer buffer() {
    return buffer;
  }

  /** Where the BTH starts in the buffer. */
  public int offset() {
    return offset;
  }

  public int length() {
    return length(opcode, payloadLength);
  }

  public Opcode opcode() {
    return opcode;
  }

  public Operation operation() {
    return opcode.operation();
  }

  /** Where the payload starts in the buffer. */
  public int payloadOffset() {
    return offset + opcode.headerLength();
  }

  /** The payload's length without its pad. */
  public int payloadLength() {
    return payloadLength;
  }

  public Bth bth() {
    return bth;
  }

  public Deth deth() {
    return deth.wrap(buffer, at(ExtendedHeader.DETH));
  }

  public Xrceth xrceth() {
    return xrceth.wrap(buffer, at(ExtendedHeader.XRCETH));
  }

  public Feth feth() {
    return feth.wrap(buffer, at(ExtendedHeader.FETH));
  }

  public Reth reth() {
    return reth.wrap(buffer, at(ExtendedHeader.RETH));
  }

  public AtomicEth atomicEth() {
    return atomicEth.wrap(buffer, at(ExtendedHeader.ATOMIC_ETH));
  }

  public MaskEth maskEth() {
    return maskEth.wrap(buffer, at(ExtendedHeader.MASK_ETH));
  }

  public Aeth aeth() {
    return aeth.wrap(buffer, at(ExtendedHeader.AETH));
  }

  public AtomicAckEth atomicAckEth() {
    return atomicAckEth.wrap(buffer, at(ExtendedHeader.ATOMIC_ACK_ETH));
  }

  public ReportEth reportEth() {
    return reportEth.wrap(buffer, at(ExtendedHeader.REPORT_ETH));
  }

  public ImmDt immDt() {
    return immDt.wrap(buffer, at(ExtendedHeader.IMM_DT));
  }

  public Ieth ieth() {
    return ieth.wrap(buffer, at(ExtendedHeader.IETH));
  }

  private int at(ExtendedHeader header) {
    assert opcode.has(header) : opcode + " has no " + header;
    return offset + opcode.offsetOf(header);
  }
}
