package io.verbena.nic.abi;

import io.verbena.nic.abi.Struct.Member;

/** The structures of libmlx5. The segments of a work request are big-endian. */
public final class Mlx5dvStructs {
  private Mlx5dvStructs() {}

  public interface ContextAttr {
    Struct STRUCT = Struct.of("mlx5dv_context_attr", 16);
    Member FLAGS = new Member("flags", 0, 4);
  }

  public interface QpInitAttr {
    Struct STRUCT = Struct.of("mlx5dv_qp_init_attr", 40);
    Member COMP_MASK = new Member("comp_mask", 0, 8);
    Member CREATE_FLAGS = new Member("create_flags", 8, 4);
    Member SEND_OPS_FLAGS = new Member("send_ops_flags", 32, 8);
  }

  public interface QpEx {
    Struct STRUCT = Struct.foreign("mlx5dv_qp_ex");
    Member WR_RAW_WQE = new Member("wr_raw_wqe", 72, 8);
  }

  public interface ControlSegment {
    Struct STRUCT = Struct.of("mlx5_wqe_ctrl_seg", 16);
    Member OPMOD_IDX_OPCODE = new Member("opmod_idx_opcode", 0, 4);
    Member QPN_DS = new Member("qpn_ds", 4, 4);
    Member FM_CE_SE = new Member("fm_ce_se", 11, 1);
  }

  public interface AddressSegment {
    Struct STRUCT = Struct.of("mlx5_wqe_raddr_seg", 16);
    Member RADDR = new Member("raddr", 0, 8);
    Member RKEY = new Member("rkey", 8, 4);
  }

  public interface DataSegment {
    Struct STRUCT = Struct.of("mlx5_wqe_data_seg", 16);
    Member BYTE_COUNT = new Member("byte_count", 0, 4);
    Member LKEY = new Member("lkey", 4, 4);
    Member ADDR = new Member("addr", 8, 8);
  }
}
