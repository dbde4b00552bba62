package io.verbena.nic.prm;

/** The numbers of {@code mlx5dv.h} that the card itself reads or writes. */
public final class Mlx5Constants {
  public static final int MLX5_SEND_WQE_BB = 64;
  public static final int MLX5_WQE_CTRL_SOLICITED = 2;
  public static final int MLX5_WQE_CTRL_CQ_UPDATE = 8;
  public static final int MLX5_WQE_CTRL_INITIATOR_SMALL_FENCE = 32;
  public static final int MLX5_WQE_CTRL_FENCE = 128;
  public static final int MLX5_INLINE_SEG = 0x8000_0000;
  public static final int MLX5_EXTENDED_UD_AV = 0x8000_0000;
  public static final int MLX5_INVALID_LKEY = 0x100;

  public static final int MLX5_WQE_UMR_CTRL_FLAG_CHECK_QPN = 1 << 3;
  public static final int MLX5_WQE_UMR_CTRL_FLAG_INLINE = 1 << 7;
  public static final int MLX5_WQE_MKEY_CONTEXT_FREE = 1 << 6;
  public static final int MLX5_WQE_MKEY_CONTEXT_ACCESS_FLAGS_REMOTE_READ = 1 << 4;
  public static final int MLX5_WQE_MKEY_CONTEXT_ACCESS_FLAGS_REMOTE_WRITE = 1 << 5;
  public static final int MLX5_WQE_MKEY_CONTEXT_ACCESS_FLAGS_ATOMIC = 1 << 6;

  // These two are words of a queue pair's doorbell record.
  public static final int MLX5_RCV_DBR = 0;
  public static final int MLX5_SND_DBR = 1;

  public static final int MLX5_CQ_DOORBELL = 0x20;
  public static final int MLX5_CQ_DB_REQ_NOT_SOL = 1 << 24;

  private Mlx5Constants() {}
}
