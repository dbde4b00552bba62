package io.verbena.nic.prm;

import io.verbena.linux.Struct;
import io.verbena.linux.Struct.Member;

/**
 * The segments of work queue entries, and the completion queue entry. All are big-endian. A send
 * WQE is a control segment, then those that its queue pair and opcode need, then its data.
 */
public final class Mlx5Segments {
  /** The unit in which {@code ds} gives a WQE's size. */
  public static final int SEGMENT_BYTES = 16;

  private Mlx5Segments() {}

  public interface ControlSegment {
    Struct STRUCT = new Struct("mlx5_wqe_ctrl_seg", 16);
    Member OPMOD_IDX_OPCODE = STRUCT.at("opmod_idx_opcode", 0, 4);
    Member QPN_DS = STRUCT.at("qpn_ds", 4, 4);
    Member FM_CE_SE = STRUCT.at("fm_ce_se", 11, 1);
    Member IMM = STRUCT.at("imm", 12, 4);
  }

  public interface AddressSegment {
    Struct STRUCT = new Struct("mlx5_wqe_raddr_seg", 16);
    Member RADDR = STRUCT.at("raddr", 0, 8);
    Member RKEY = STRUCT.at("rkey", 8, 4);
  }

  /** With {@code MLX5_INLINE_SEG} in its count, the bytes themselves follow that count. */
  public interface DataSegment {
    Struct STRUCT = new Struct("mlx5_wqe_data_seg", 16);
    Member BYTE_COUNT = STRUCT.at("byte_count", 0, 4);
    Member LKEY = STRUCT.at("lkey", 4, 4);
    Member ADDR = STRUCT.at("addr", 8, 8);
  }

  /** An address vector. Without {@code MLX5_EXTENDED_UD_AV} it ends after one segment. */
  public interface DatagramSegment {
    Struct STRUCT = new Struct("mlx5_wqe_av", 48);
    Member QKEY = STRUCT.at("key.qkey.qkey", 0, 4);
    Member DQP_DCT = STRUCT.at("dqp_dct", 8, 4);
    Member STAT_RATE_SL = STRUCT.at("stat_rate_sl", 12, 1);
    Member FL_MLID = STRUCT.at("fl_mlid", 13, 1);
    Member RLID = STRUCT.at("rlid", 14, 2);
    Member TCLASS = STRUCT.at("tclass", 26, 1);
    Member HOP_LIMIT = STRUCT.at("hop_limit", 27, 1);
    Member GRH_GID_FL = STRUCT.at("grh_gid_fl", 28, 4);
    Member RGID = STRUCT.at("rgid", 32, 16);
  }

  /** A UMR binds or frees a window. A key context follows this, and for a bind a data segment. */
  public interface UmrControlSegment {
    Struct STRUCT = new Struct("mlx5_wqe_umr_ctrl_seg", 48);
    Member FLAGS = STRUCT.at("flags", 0, 1);
  }

  public interface KeyContextSegment {
    Struct STRUCT = new Struct("mlx5_wqe_mkey_context_seg", 64);
    Member FREE = STRUCT.at("free", 0, 1);
    Member ACCESS_FLAGS = STRUCT.at("access_flags", 2, 1);
    Member QPN_MKEY = STRUCT.at("qpn_mkey", 4, 4);
    Member START_ADDR = STRUCT.at("start_addr", 16, 8);
    Member LEN = STRUCT.at("len", 24, 8);
  }

  /** The WQEs of a shared receive queue form a list, and each starts with its link. */
  public interface NextSegment {
    Struct STRUCT = new Struct("mlx5_wqe_srq_next_seg", 16);
    Member NEXT_WQE_INDEX = STRUCT.at("next_wqe_index", 2, 2);
  }

  /** An entry of 128 bytes has this as its second half. */
  public interface Cqe64 {
    Struct STRUCT = new Struct("mlx5_cqe64", 64);
    Member ML_PATH = STRUCT.at("ml_path", 17, 1);
    Member SLID = STRUCT.at("slid", 22, 2);
    Member FLAGS_RQPN = STRUCT.at("flags_rqpn", 24, 4);
    Member SRQN_UIDX = STRUCT.at("srqn_uidx", 32, 4);
    Member IMM_INVAL_PKEY = STRUCT.at("imm_inval_pkey", 36, 4);
    Member BYTE_CNT = STRUCT.at("byte_cnt", 44, 4);
    Member TIMESTAMP = STRUCT.at("timestamp", 48, 8);
    Member SOP_DROP_QPN = STRUCT.at("sop_drop_qpn", 56, 4);
    Member WQE_COUNTER = STRUCT.at("wqe_counter", 60, 2);
    Member OP_OWN = STRUCT.at("op_own", 63, 1);
  }

  /** An error has its syndrome in place of the timestamp. */
  public interface ErrorCqe {
    Struct STRUCT = new Struct("mlx5_err_cqe", 64);
    Member SYNDROME = STRUCT.at("syndrome", 55, 1);
  }
}
