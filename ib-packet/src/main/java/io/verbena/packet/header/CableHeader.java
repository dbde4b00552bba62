package io.verbena.packet.header;

/**
 * What starts each UDP datagram on a soft fabric's cable. The first three bytes keep their meaning
 * in every version.
 *
 * <pre>
 *  0 | 'V' | 'B' | Version | Kind |
 *  4 | The receiver's port        |
 *  8 | The receiver's session     |
 *
 *    Kind 0, a packet                        Kind 1, the link's status
 * 12 | Sequence number in its lane  |     12 | The sender's session            |
 * 16 | Lane | Hops | Marks | Words  |     16 | The topology's fingerprint      |
 * 20 | that many words of telemetry |     20 | Flags | reserved                |
 *    | LRH to VCRC                  |     24 | for 8 lanes: sent, credit limit |
 * </pre>
 */
public final class CableHeader extends HeaderView<CableHeader> {
  public static final int MAGIC = 'V' << 8 | 'B';
  public static final int VERSION = 1;
  public static final int DEFAULT_UDP_PORT = 4792;

  // Values of kind().
  public static final int PACKET = 0;
  public static final int STATUS = 1;

  public static final int DATA_LANES = 8;
  public static final int PREFIX_LENGTH = 3;
  public static final int PACKET_HEADER = 20;
  public static final int STATUS_LENGTH = 24 + 8 * DATA_LANES;

  /**
   * A stamp: hop ID and queued bytes in a word each; sent bytes, nanoseconds and bits a second in
   * two.
   */
  public static final int STAMP_LENGTH = 32;

  // Bits of marks().
  public static final int ECN = 3;
  public static final int WANTS_TELEMETRY = 4;

  // Bits of flags().
  public static final int WANTS_ANSWER = 1;

  /** The sender may be held in a debugger, so its silence means less. */
  public static final int MAY_PAUSE = 2;

  public int magic() {
    return u16(0);
  }

  public int version() {
    return u8(2);
  }

  public int kind() {
    return u8(3);
  }

  public int port() {
    return i32(4);
  }

  /** The receiver's session, or 0 if the sender has not heard it yet. */
  public int receiverSession() {
    return i32(8);
  }

  public CableHeader start(int kind, int port, int receiverSession) {
    put32(0, MAGIC << 16 | VERSION << 8 | kind);
    put32(4, port);
    put32(8, receiverSession);
    return this;
  }

  public int sequence() {
    return i32(12);
  }

  public int lane() {
    return u8(16);
  }

  /** How many switches have forwarded the packet. */
  public int hops() {
    return u8(17);
  }

  public int marks() {
    return u8(18);
  }

  public int telemetryLength() {
    return 4 * u8(19);
  }

  public void setPacket(int sequence, int lane, int hops, int marks, int telemetryLength) {
    put32(12, sequence);
    put32(16, lane << 24 | hops << 16 | marks << 8 | telemetryLength / 4);
  }

  /** The sender's session, or 0 if it is taking the link down. */
  public int senderSession() {
    return i32(12);
  }

  public int fingerprint() {
    return i32(16);
  }

  public int flags() {
    return u8(20);
  }

  /** How many packets the sender has sent on a lane. */
  public int sent(int lane) {
    return i32(24 + 8 * lane);
  }

  /** How many packets in all the receiver may have sent on a lane. */
  public int limit(int lane) {
    return i32(28 + 8 * lane);
  }

  public void setStatus(int senderSession, int fingerprint, int flags) {
    put32(12, senderSession);
    put32(16, fingerprint);
    put32(20, flags << 24);
  }

  public void setLane(int lane, int sent, int limit) {
    put32(24 + 8 * lane, sent);
    put32(28 + 8 * lane, limit);
  }
}
