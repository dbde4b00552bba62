package io.verbena.conformance.control;

/**
 * The fields of a {@link TesterMessage}, with the range of each number. So this bounds what a
 * tester can ask.
 */
public enum TesterField {
  VERSION,
  /** The tester's address, and the server's, as the tester sees them. */
  FROM,
  TO,
  /** Words for a person. */
  TEXT,
  TYPE,
  STATE,
  FLAGS,
  QP_ACCESS,
  REGION_ACCESS,
  PATH_MTU(256, 4096),
  QPN(2, 0xFFFFFE),
  RQ_PSN(0, 0xFFFFFF),
  SQ_PSN(0, 0xFFFFFF),
  QKEY(Integer.MIN_VALUE, Integer.MAX_VALUE),
  TIMEOUT(0, 31),
  RETRY_COUNT(0, 7),
  RNR_RETRY(0, 7),
  MIN_RNR_TIMER(0, 31),
  MAX_RD_ATOMIC(1, 4),
  KIND,
  STATUS,
  ID,
  OFFSET(0, TesterConnection.MEMORY_BYTES),
  LENGTH(0, TesterConnection.MEMORY_BYTES),
  /** The length that a completion reports, which a faulty device may put anywhere. */
  BYTES,
  ADDRESS,
  KEY(Integer.MIN_VALUE, Integer.MAX_VALUE),
  IMMEDIATE(Integer.MIN_VALUE, Integer.MAX_VALUE),
  SOURCE_QPN,
  COMPARE,
  SWAP_OR_ADD,
  MILLIS(0, 30_000),
  DATA;

  final long least;
  final long most;

  TesterField() {
    this(Long.MIN_VALUE, Long.MAX_VALUE);
  }

  TesterField(long least, long most) {
    this.least = least;
    this.most = most;
  }
}
