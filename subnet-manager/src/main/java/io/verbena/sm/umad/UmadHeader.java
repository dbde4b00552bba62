package io.verbena.sm.umad;

import io.verbena.packet.mad.Mad;
import io.verbena.sm.port.MadPeer;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/** The kernel's {@code ib_user_mad_hdr}, which precedes each MAD. Buffers are big-endian. */
final class UmadHeader {
  static final int LENGTH = 64;

  private static final int STATUS = 4;
  private static final int QUEUE_PAIR = 20;
  private static final int Q_KEY = 24;
  private static final int LID = 28;
  private static final int SL = 30;
  private static final int PATH_BITS = 31;
  private static final int GRH_PRESENT = 32;
  private static final int GID_INDEX = 33;
  private static final int HOP_LIMIT = 34;
  private static final int TRAFFIC_CLASS = 35;
  private static final int GID = 36;
  private static final int FLOW_LABEL = 52;
  private static final int PKEY_INDEX = 56;

  private static final byte[] ZEROS = new byte[LENGTH];

  private UmadHeader() {}

  static void write(ByteBuffer header, MadPeer to) {
    header
        .put(0, ZEROS)
        .putInt(QUEUE_PAIR, to.queuePair())
        .putInt(Q_KEY, to.queuePair() == 0 ? 0 : Mad.GSI_QKEY)
        .putShort(LID, (short) to.lid())
        .put(SL, (byte) to.sl())
        .put(PATH_BITS, (byte) to.pathBits())
        .putChar(PKEY_INDEX, inHostOrder((char) to.pkeyIndex()));
    MadPeer.Global global = to.global();
    if (global != null) {
      header
          .put(GRH_PRESENT, (byte) 1)
          .put(GID_INDEX, (byte) global.gidIndex())
          .put(HOP_LIMIT, (byte) 0xFF)
          .put(TRAFFIC_CLASS, (byte) global.trafficClass())
          .putLong(GID, global.prefix())
          .putLong(GID + Long.BYTES, global.guid())
          .putInt(FLOW_LABEL, global.flowLabel());
    }
  }

  static MadPeer source(ByteBuffer header) {
    return new MadPeer(
        header.getChar(LID),
        header.getInt(QUEUE_PAIR),
        header.get(SL) & 0xFF,
        header.get(PATH_BITS) & 0xFF,
        inHostOrder(header.getChar(PKEY_INDEX)),
        header.get(GRH_PRESENT) == 0
            ? null
            : new MadPeer.Global(
                header.getLong(GID),
                header.getLong(GID + Long.BYTES),
                header.get(GID_INDEX) & 0xFF,
                header.get(TRAFFIC_CLASS) & 0xFF,
                header.getInt(FLOW_LABEL)));
  }

  /** Whether the MAD is one of our own, handed back because no response came. */
  static boolean timedOut(ByteBuffer header) {
    return header.getInt(STATUS) != 0;
  }

  private static char inHostOrder(char value) {
    return ByteOrder.nativeOrder().equals(ByteOrder.BIG_ENDIAN)
        ? value
        : Character.reverseBytes(value);
  }
}
