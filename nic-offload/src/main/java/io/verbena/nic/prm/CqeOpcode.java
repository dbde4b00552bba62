package io.verbena.nic.prm;

/** The high half of a CQE's last byte, by its names in {@code mlx5dv.h}. */
public enum CqeOpcode {
  REQ(0),
  RESP_WR_IMM(1),
  RESP_SEND(2),
  RESP_SEND_IMM(3),
  RESP_SEND_INV(4),
  RESIZE_CQ(5),
  REQ_ERR(13),
  RESP_ERR(14);

  private final int code;

  CqeOpcode(int code) {
    this.code = code;
  }

  public int code() {
    return code;
  }
}
