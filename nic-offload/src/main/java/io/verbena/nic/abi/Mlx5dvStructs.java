package io.verbena.nic.abi;

import io.verbena.linux.Struct;
import io.verbena.linux.Struct.Member;

/** The structures of libmlx5. */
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
}
