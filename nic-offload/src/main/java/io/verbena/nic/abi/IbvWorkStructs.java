package io.verbena.nic.abi;

import io.verbena.linux.Struct;
import io.verbena.linux.Struct.Member;

/** The structures of libibverbs that carry work requests and their completions. */
public final class IbvWorkStructs {
  private IbvWorkStructs() {}

  public interface Sge {
    Struct STRUCT = new Struct("ibv_sge", 16);
    Member ADDR = STRUCT.at("addr", 0, 8);
    Member LENGTH = STRUCT.at("length", 8, 4);
    Member LKEY = STRUCT.at("lkey", 12, 4);
  }

  public interface SendWr {
    Struct STRUCT = new Struct("ibv_send_wr", 128);
    Member WR_ID = STRUCT.at("wr_id", 0, 8);
    Member NEXT = STRUCT.at("next", 8, 8);
    Member SG_LIST = STRUCT.at("sg_list", 16, 8);
    Member NUM_SGE = STRUCT.at("num_sge", 24, 4);
    Member OPCODE = STRUCT.at("opcode", 28, 4);
    Member SEND_FLAGS = STRUCT.at("send_flags", 32, 4);
    Member IMM_DATA = STRUCT.at("imm_data", 36, 4);
    Member INVALIDATE_RKEY = STRUCT.at("invalidate_rkey", 36, 4);
    Member RDMA_ADDR = STRUCT.at("wr.rdma.remote_addr", 40, 8);
    Member RDMA_RKEY = STRUCT.at("wr.rdma.rkey", 48, 4);
    Member ATOMIC_ADDR = STRUCT.at("wr.atomic.remote_addr", 40, 8);
    Member COMPARE_ADD = STRUCT.at("wr.atomic.compare_add", 48, 8);
    Member SWAP = STRUCT.at("wr.atomic.swap", 56, 8);
    Member ATOMIC_RKEY = STRUCT.at("wr.atomic.rkey", 64, 4);
    Member AH = STRUCT.at("wr.ud.ah", 40, 8);
    Member REMOTE_QPN = STRUCT.at("wr.ud.remote_qpn", 48, 4);
    Member REMOTE_QKEY = STRUCT.at("wr.ud.remote_qkey", 52, 4);
    Member REMOTE_SRQN = STRUCT.at("qp_type.xrc.remote_srqn", 72, 4);
    Member MW = STRUCT.at("bind_mw.mw", 80, 8);
    Member BIND_RKEY = STRUCT.at("bind_mw.rkey", 88, 4);
    Member BIND_MR = STRUCT.at("bind_mw.bind_info.mr", 96, 8);
    Member BIND_ADDR = STRUCT.at("bind_mw.bind_info.addr", 104, 8);
    Member BIND_LENGTH = STRUCT.at("bind_mw.bind_info.length", 112, 8);
    Member BIND_ACCESS = STRUCT.at("bind_mw.bind_info.mw_access_flags", 120, 4);
  }

  public interface RecvWr {
    Struct STRUCT = new Struct("ibv_recv_wr", 32);
    Member WR_ID = STRUCT.at("wr_id", 0, 8);
    Member SG_LIST = STRUCT.at("sg_list", 16, 8);
    Member NUM_SGE = STRUCT.at("num_sge", 24, 4);
  }

  public interface Wc {
    Struct STRUCT = new Struct("ibv_wc", 48);
    Member WR_ID = STRUCT.at("wr_id", 0, 8);
    Member STATUS = STRUCT.at("status", 8, 4);
    Member OPCODE = STRUCT.at("opcode", 12, 4);
    Member VENDOR_ERR = STRUCT.at("vendor_err", 16, 4);
    Member BYTE_LEN = STRUCT.at("byte_len", 20, 4);
    Member IMM_DATA = STRUCT.at("imm_data", 24, 4);
    Member INVALIDATED_RKEY = STRUCT.at("invalidated_rkey", 24, 4);
    Member QP_NUM = STRUCT.at("qp_num", 28, 4);
    Member SRC_QP = STRUCT.at("src_qp", 32, 4);
    Member WC_FLAGS = STRUCT.at("wc_flags", 36, 4);
    Member SLID = STRUCT.at("slid", 42, 2);
    Member SL = STRUCT.at("sl", 44, 1);
    Member DLID_PATH_BITS = STRUCT.at("dlid_path_bits", 45, 1);
  }

  public interface QpEx {
    Struct STRUCT = new Struct("ibv_qp_ex");
    Member WR_ID = STRUCT.at("wr_id", 168, 8);
    Member WR_FLAGS = STRUCT.at("wr_flags", 176, 4);
    Member WR_START = STRUCT.at("wr_start", 320, 8);
    Member WR_COMPLETE = STRUCT.at("wr_complete", 328, 8);
    Member WR_ATOMIC_WRITE = STRUCT.at("wr_atomic_write", 344, 8);
  }
}
