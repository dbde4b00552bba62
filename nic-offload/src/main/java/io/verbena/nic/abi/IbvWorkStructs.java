package io.verbena.nic.abi;

import io.verbena.nic.abi.Struct.Member;

/** The structures of libibverbs that carry work requests and their completions. */
public final class IbvWorkStructs {
  private IbvWorkStructs() {}

  public interface Sge {
    Struct STRUCT = Struct.of("ibv_sge", 16);
    Member ADDR = new Member("addr", 0, 8);
    Member LENGTH = new Member("length", 8, 4);
    Member LKEY = new Member("lkey", 12, 4);
  }

  public interface SendWr {
    Struct STRUCT = Struct.of("ibv_send_wr", 128);
    Member WR_ID = new Member("wr_id", 0, 8);
    Member NEXT = new Member("next", 8, 8);
    Member SG_LIST = new Member("sg_list", 16, 8);
    Member NUM_SGE = new Member("num_sge", 24, 4);
    Member OPCODE = new Member("opcode", 28, 4);
    Member SEND_FLAGS = new Member("send_flags", 32, 4);
    Member IMM_DATA = new Member("imm_data", 36, 4);
    Member INVALIDATE_RKEY = new Member("invalidate_rkey", 36, 4);
    Member RDMA_ADDR = new Member("wr.rdma.remote_addr", 40, 8);
    Member RDMA_RKEY = new Member("wr.rdma.rkey", 48, 4);
    Member ATOMIC_ADDR = new Member("wr.atomic.remote_addr", 40, 8);
    Member COMPARE_ADD = new Member("wr.atomic.compare_add", 48, 8);
    Member SWAP = new Member("wr.atomic.swap", 56, 8);
    Member ATOMIC_RKEY = new Member("wr.atomic.rkey", 64, 4);
    Member AH = new Member("wr.ud.ah", 40, 8);
    Member REMOTE_QPN = new Member("wr.ud.remote_qpn", 48, 4);
    Member REMOTE_QKEY = new Member("wr.ud.remote_qkey", 52, 4);
    Member REMOTE_SRQN = new Member("qp_type.xrc.remote_srqn", 72, 4);
    Member MW = new Member("bind_mw.mw", 80, 8);
    Member BIND_RKEY = new Member("bind_mw.rkey", 88, 4);
    Member BIND_MR = new Member("bind_mw.bind_info.mr", 96, 8);
    Member BIND_ADDR = new Member("bind_mw.bind_info.addr", 104, 8);
    Member BIND_LENGTH = new Member("bind_mw.bind_info.length", 112, 8);
    Member BIND_ACCESS = new Member("bind_mw.bind_info.mw_access_flags", 120, 4);
  }

  public interface RecvWr {
    Struct STRUCT = Struct.of("ibv_recv_wr", 32);
    Member WR_ID = new Member("wr_id", 0, 8);
    Member SG_LIST = new Member("sg_list", 16, 8);
    Member NUM_SGE = new Member("num_sge", 24, 4);
  }

  public interface Wc {
    Struct STRUCT = Struct.of("ibv_wc", 48);
    Member WR_ID = new Member("wr_id", 0, 8);
    Member STATUS = new Member("status", 8, 4);
    Member OPCODE = new Member("opcode", 12, 4);
    Member VENDOR_ERR = new Member("vendor_err", 16, 4);
    Member BYTE_LEN = new Member("byte_len", 20, 4);
    Member IMM_DATA = new Member("imm_data", 24, 4);
    Member INVALIDATED_RKEY = new Member("invalidated_rkey", 24, 4);
    Member QP_NUM = new Member("qp_num", 28, 4);
    Member SRC_QP = new Member("src_qp", 32, 4);
    Member WC_FLAGS = new Member("wc_flags", 36, 4);
    Member SLID = new Member("slid", 42, 2);
    Member SL = new Member("sl", 44, 1);
    Member DLID_PATH_BITS = new Member("dlid_path_bits", 45, 1);
  }

  public interface QpEx {
    Struct STRUCT = Struct.foreign("ibv_qp_ex");
    Member WR_ID = new Member("wr_id", 168, 8);
    Member WR_FLAGS = new Member("wr_flags", 176, 4);
    Member WR_START = new Member("wr_start", 320, 8);
    Member WR_COMPLETE = new Member("wr_complete", 328, 8);
    Member WR_ATOMIC_WRITE = new Member("wr_atomic_write", 344, 8);
  }
}
