package io.verbena.sm.port;

import io.verbena.packet.mad.Mad;

/**
 * Who sends directed-route requests. The kernel refuses a TransactionID that is still open, so the
 * top two of its low 32 bits keep the senders apart.
 */
public enum TransactionIds {
  SWEEP(0),
  ELECTION(1),
  PROBE(2);

  private static final int SHIFT = 30;

  private final int prefix;

  TransactionIds(int prefix) {
    this.prefix = prefix;
  }

  /** This sender's ID with a serial number. */
  public int of(int serial) {
    return prefix << SHIFT | (serial & ((1 << SHIFT) - 1));
  }

  /** Whether a MAD is a request of this sender's, or the response to one. */
  public boolean owns(byte[] mad) {
    return Mad.TRANSACTION_ID.get(mad) >>> SHIFT == prefix;
  }
}
