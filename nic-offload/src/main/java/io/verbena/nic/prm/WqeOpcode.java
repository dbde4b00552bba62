package io.verbena.nic.prm;

import org.jspecify.annotations.Nullable;

/** The opcodes of send WQEs, by their names in {@code mlx5dv.h}. */
public enum WqeOpcode {
  NOP(0x00),
  SEND_INVAL(0x01),
  RDMA_WRITE(0x08),
  RDMA_WRITE_IMM(0x09),
  SEND(0x0a),
  SEND_IMM(0x0b),
  RDMA_READ(0x10),
  ATOMIC_CS(0x11),
  ATOMIC_FA(0x12),
  ATOMIC_MASKED_CS(0x14),
  ATOMIC_MASKED_FA(0x15),
  UMR(0x25);

  private static final int EXTENDED_ATOMIC = 8;
  private static final @Nullable WqeOpcode[] BY_CODE = new WqeOpcode[256];

  static {
    for (WqeOpcode opcode : values()) {
      BY_CODE[opcode.code] = opcode;
    }
  }

  private final int code;

  WqeOpcode(int code) {
    this.code = code;
  }

  public int code() {
    return code;
  }

  /** The opcode in the low byte of a word, or null if it is none of these. */
  public static @Nullable WqeOpcode of(int word) {
    return BY_CODE[word & 0xFF];
  }

  /** The opmod of a masked atomic on a word of 4 or 8 bytes. */
  public static int opmodOf(int wordBytes) {
    return EXTENDED_ATOMIC | (Integer.numberOfTrailingZeros(wordBytes) - 2);
  }
}
