package io.verbena.nic.abi;

import io.verbena.linux.Struct;
import io.verbena.linux.Struct.Member;

/** The structures of libmlx5. The segments of a work request are big-endian. */
public final class Mlx5dvStructs {
  private Mlx5dvStructs() {}

  public interface ContextAttr {
    Struct STRUCT = new Struct("mlx5dv_context_attr", 16);
    Member FLAGS = STRUCT.at("flags", 0, 4);
  }

  public interface QpInitAttr {
    Struct STRUCT = new Struct("mlx5dv_qp_init_attr", 40);
    Member COMP_MASK = STRUCT.at("comp_mask", 0, 8);
    Member CREATE_FLAGS = STRUCT.at("create_flags", 8, 4);
    Member SEND_OPS_FLAGS = STRUCT.at("send_ops_flags", 32, 8);
  }

  public interface QpEx {
    Struct STRUCT = new Struct("mlx5dv_qp_ex");
    Member WR_RAW_WQE = STRUCT.at("wr_raw_wqe", 72, 8);
  }

  public interface ControlSegment {
    Struct STRUCT = new Struct("mlx5_wqe_ctrl_seg", 16);
    Member OPMOD_IDX_OPCODE = STRUCT.at("opmod_idx_opcode", 0, 4);
    Member QPN_DS = STRUCT.at("qpn_ds", 4, 4);
    Member FM_CE_SE = STRUCT.at("fm_ce_se", 11, 1);
  }

  public interface AddressSegment {
    Struct STRUCT = new Struct("mlx5_wqe_raddr_seg", 16);
    Member RADDR = STRUCT.at("raddr", 0, 8);
    Member RKEY = STRUCT.at("rkey", 8, 4);
  }

  public interface DataSegment {
    Struct STRUCT = new Struct("mlx5_wqe_data_seg", 16);
    Member BYTE_COUNT = STRUCT.at("byte_count", 0, 4);
    Member LKEY = STRUCT.at("lkey", 4, 4);
    Member ADDR = STRUCT.at("addr", 8, 8);
  }
}
