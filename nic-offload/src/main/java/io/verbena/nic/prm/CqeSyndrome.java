package io.verbena.nic.prm;

import io.verbena.verbs.CompletionStatus;

/** What an error CQE says went wrong, by its names in {@code mlx5dv.h}. */
public enum CqeSyndrome {
  LOCAL_LENGTH_ERR(0x01),
  LOCAL_QP_OP_ERR(0x02),
  LOCAL_PROT_ERR(0x04),
  WR_FLUSH_ERR(0x05),
  MW_BIND_ERR(0x06),
  BAD_RESP_ERR(0x10),
  REMOTE_INVAL_REQ_ERR(0x12),
  REMOTE_ACCESS_ERR(0x13),
  REMOTE_OP_ERR(0x14),
  TRANSPORT_RETRY_EXC_ERR(0x15),
  RNR_RETRY_EXC_ERR(0x16);

  private final int code;

  CqeSyndrome(int code) {
    this.code = code;
  }

  public int code() {
    return code;
  }

  public static CqeSyndrome of(CompletionStatus failure) {
    return switch (failure) {
      case LOCAL_LENGTH_ERROR -> LOCAL_LENGTH_ERR;
      case LOCAL_QP_OPERATION_ERROR -> LOCAL_QP_OP_ERR;
      case LOCAL_PROTECTION_ERROR -> LOCAL_PROT_ERR;
      case FLUSHED -> WR_FLUSH_ERR;
      case WINDOW_BIND_ERROR -> MW_BIND_ERR;
      case BAD_RESPONSE -> BAD_RESP_ERR;
      case REMOTE_INVALID_REQUEST -> REMOTE_INVAL_REQ_ERR;
      case REMOTE_ACCESS_ERROR -> REMOTE_ACCESS_ERR;
      case REMOTE_OPERATION_ERROR -> REMOTE_OP_ERR;
      case RETRY_EXCEEDED -> TRANSPORT_RETRY_EXC_ERR;
      case RNR_RETRY_EXCEEDED -> RNR_RETRY_EXC_ERR;
      case SUCCESS -> throw new IllegalArgumentException("A success has no syndrome.");
    };
  }
}
