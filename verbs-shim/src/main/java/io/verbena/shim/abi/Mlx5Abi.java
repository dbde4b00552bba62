package io.verbena.shim.abi;

import io.verbena.linux.Struct;

/** From {@code rdma/mlx5-abi.h}. */
public final class Mlx5Abi {
  public static final int MLX5_QP_FLAG_SCATTER_CQE = 1 << 1;
  public static final int MLX5_QP_FLAG_ALLOW_SCATTER_CQE = 1 << 8;
  public static final int MLX5_QP_FLAG_UAR_PAGE_INDEX = 1 << 10;
  public static final int MLX5_USER_CMDS_SUPP_UHW_CREATE_AH = 1 << 1;

  // The device file's pages are numbered by these, times 256.
  public static final int MLX5_IB_MMAP_WC_PAGE = 2;
  public static final int MLX5_IB_MMAP_CLOCK_INFO = 7;

  public static final Struct ALLOC_UCONTEXT_RESP =
      of("alloc_ucontext_resp")
          .u32("qp_tab_size bf_reg_size tot_bfregs cache_line_size")
          .u16("max_sq_desc_sz max_rq_desc_sz")
          .u32("max_send_wqebb max_recv_wr max_srq_recv_wr")
          .u16("num_ports flow_action_flags")
          .u32("comp_mask response_length")
          .u8("cqe_version cmds_supp_uhw eth_min_inline clock_info_versions")
          .u64("hca_core_clock_offset")
          .u32("log_uar_size num_uars_per_page num_dyn_bfregs dump_fill_mkey");
  public static final Struct ALLOC_PD_RESP = of("alloc_pd_resp").u32("pdn");
  public static final Struct CREATE_AH_RESP = of("create_ah_resp").u32("response_length").skip(12);
  public static final Struct CREATE_CQ =
      of("create_cq").u64("buf_addr db_addr").u32("cqe_size").u8("cqe_comp_en").skip(11);
  public static final Struct CREATE_CQ_RESP = of("create_cq_resp").u32("cqn reserved");
  public static final Struct RESIZE_CQ = of("resize_cq").u64("buf_addr").u16("cqe_size").skip(6);
  public static final Struct CREATE_SRQ =
      of("create_srq").u64("buf_addr db_addr").u32("flags reserved0 uidx reserved1");
  public static final Struct CREATE_SRQ_RESP = of("create_srq_resp").u32("srqn reserved");
  public static final Struct CREATE_QP =
      of("create_qp")
          .u64("buf_addr db_addr")
          .u32("sq_wqe_count rq_wqe_count rq_wqe_shift flags uidx")
          .skip(20);
  public static final Struct CLOCK_INFO =
      of("clock_info")
          .u32("sign resv")
          .u64("nsec cycles frac")
          .u32("mult shift")
          .u64("mask overflow_period");

  private Mlx5Abi() {}

  private static Struct of(String name) {
    return new Struct("mlx5_ib_" + name);
  }
}
