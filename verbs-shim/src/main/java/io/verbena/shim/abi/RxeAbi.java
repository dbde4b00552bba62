package io.verbena.shim.abi;

import io.verbena.linux.Struct;

/** From {@code rdma/rdma_user_rxe.h}. */
public final class RxeAbi {
  public static final Struct MMINFO = new Struct("mminfo").u64("offset").u32("size pad");
  public static final Struct CREATE_AH_RESP =
      new Struct("rxe_create_ah_resp").u32("ah_num reserved");
  public static final Struct CREATE_QP_RESP =
      new Struct("rxe_create_qp_resp").nested(MMINFO, "rq_mi sq_mi");
  public static final Struct MODIFY_SRQ = new Struct("rxe_modify_srq_cmd").u64("mmap_info_addr");

  public static final Struct QUEUE =
      new Struct("rxe_queue_buf")
          .u32("log2_elem_size index_mask")
          .skip(120)
          .u32("producer_index")
          .skip(124)
          .u32("consumer_index")
          .skip(124);

  public static final Struct SGE = new Struct("rxe_sge").u64("addr").u32("length lkey");

  /** The list, or the inline data, follows it. */
  private static final Struct DMA =
      new Struct("rxe_dma_info").u32("length resid cur_sge num_sge").skip(8);

  private static final Struct SEND_WR =
      new Struct("rxe_send_wr")
          .u64("wr_id")
          .skip(4)
          .u32("opcode send_flags ex")
          .u64("wr.rdma.remote_addr")
          .u32("wr.rdma.rkey")
          .over("wr.rdma.remote_addr")
          .u64("wr.atomic.remote_addr wr.atomic.compare_add wr.atomic.swap")
          .u32("wr.atomic.rkey")
          .over("wr.rdma.remote_addr")
          .u64("wr.flush.remote_addr")
          .u32("wr.flush.length wr.flush.rkey")
          .u8("wr.flush.type wr.flush.level")
          .over("wr.rdma.remote_addr")
          .u64("wr.mw.addr wr.mw.length")
          .u32("wr.mw.mr_lkey wr.mw.mw_rkey wr.mw.rkey wr.mw.access")
          .over("wr.rdma.remote_addr")
          .u32("wr.ud.remote_qpn wr.ud.remote_qkey")
          .skip(4)
          .u32("wr.ud.ah_num")
          .skip(104);

  public static final Struct SEND_WQE =
      new Struct("rxe_send_wqe").nested(SEND_WR, "wr").skip(40).nested(DMA, "dma");
  public static final Struct RECV_WQE =
      new Struct("rxe_recv_wqe").u64("wr_id").skip(8).nested(DMA, "dma");

  private RxeAbi() {}
}
