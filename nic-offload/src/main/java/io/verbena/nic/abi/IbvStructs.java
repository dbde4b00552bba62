package io.verbena.nic.abi;

import io.verbena.nic.abi.Struct.Member;

/** The structures of libibverbs that describe a device and make its objects. */
public final class IbvStructs {
  private IbvStructs() {}

  public interface Device {
    Struct STRUCT = Struct.foreign("ibv_device");
    Member NAME = new Member("name", 24, 64);
    Member TRANSPORT_TYPE = new Member("transport_type", 20, 4);
  }

  public interface Context {
    Struct STRUCT = Struct.of("ibv_context", 328);
    Member DEVICE = new Member("device", 0, 8);
    Member ALLOC_MW = new Member("ops.alloc_mw", 64, 8);
    Member DEALLOC_MW = new Member("ops.dealloc_mw", 80, 8);
    Member POLL_CQ = new Member("ops.poll_cq", 96, 8);
    Member REQ_NOTIFY_CQ = new Member("ops.req_notify_cq", 104, 8);
    Member POST_SRQ_RECV = new Member("ops.post_srq_recv", 168, 8);
    Member POST_SEND = new Member("ops.post_send", 208, 8);
    Member POST_RECV = new Member("ops.post_recv", 216, 8);
    Member ASYNC_FD = new Member("async_fd", 268, 4);
    Member ABI_COMPAT = new Member("abi_compat", 320, 8);
  }

  /** It grows at the front, so offsets count from the context at its end. */
  public interface ExtendedContext {
    Struct STRUCT = Struct.foreign("verbs_context");
    Member CREATE_QP_EX = new Member("create_qp_ex", -56, 8);
    Member GET_SRQ_NUM = new Member("get_srq_num", -48, 8);
    Member CREATE_SRQ_EX = new Member("create_srq_ex", -40, 8);
    Member OPEN_XRCD = new Member("open_xrcd", -32, 8);
    Member CLOSE_XRCD = new Member("close_xrcd", -24, 8);
    Member SIZE = new Member("sz", -8, 8);
  }

  public interface DeviceAttr {
    Struct STRUCT = Struct.of("ibv_device_attr", 232);
    Member FW_VER = new Member("fw_ver", 0, 64);
    Member VENDOR_ID = new Member("vendor_id", 96, 4);
    Member VENDOR_PART_ID = new Member("vendor_part_id", 100, 4);
    Member MAX_QP = new Member("max_qp", 108, 4);
    Member MAX_QP_WR = new Member("max_qp_wr", 112, 4);
    Member DEVICE_CAP_FLAGS = new Member("device_cap_flags", 116, 4);
    Member MAX_SGE = new Member("max_sge", 120, 4);
    Member MAX_CQ = new Member("max_cq", 128, 4);
    Member MAX_CQE = new Member("max_cqe", 132, 4);
    Member MAX_MR = new Member("max_mr", 136, 4);
    Member MAX_PD = new Member("max_pd", 140, 4);
    Member MAX_QP_RD_ATOM = new Member("max_qp_rd_atom", 144, 4);
    Member MAX_QP_INIT_RD_ATOM = new Member("max_qp_init_rd_atom", 156, 4);
    Member ATOMIC_CAP = new Member("atomic_cap", 164, 4);
    Member MAX_MW = new Member("max_mw", 176, 4);
    Member MAX_MCAST_GRP = new Member("max_mcast_grp", 188, 4);
    Member MAX_MCAST_QP_ATTACH = new Member("max_mcast_qp_attach", 192, 4);
    Member MAX_SRQ = new Member("max_srq", 212, 4);
    Member MAX_SRQ_WR = new Member("max_srq_wr", 216, 4);
    Member MAX_SRQ_SGE = new Member("max_srq_sge", 220, 4);
    Member PHYS_PORT_CNT = new Member("phys_port_cnt", 227, 1);
  }

  public interface PortAttr {
    Struct STRUCT = Struct.of("ibv_port_attr", 52);
    Member STATE = new Member("state", 0, 4);
    Member ACTIVE_MTU = new Member("active_mtu", 8, 4);
    Member GID_TBL_LEN = new Member("gid_tbl_len", 12, 4);
    Member MAX_MSG_SZ = new Member("max_msg_sz", 20, 4);
    Member PKEY_TBL_LEN = new Member("pkey_tbl_len", 32, 2);
    Member LID = new Member("lid", 34, 2);
    Member SM_LID = new Member("sm_lid", 36, 2);
    Member LMC = new Member("lmc", 38, 1);
    Member LINK_LAYER = new Member("link_layer", 46, 1);
  }

  public interface GidEntry {
    Struct STRUCT = Struct.of("ibv_gid_entry", 32);
    Member GID = new Member("gid", 0, 16);
    Member GID_TYPE = new Member("gid_type", 24, 4);
    Member NDEV_IFINDEX = new Member("ndev_ifindex", 28, 4);
  }

  public interface AsyncEvent {
    Struct STRUCT = Struct.of("ibv_async_event", 16);
    Member ELEMENT = new Member("element.qp", 0, 8);
    Member PORT_NUM = new Member("element.port_num", 0, 4);
    Member EVENT_TYPE = new Member("event_type", 8, 4);
  }

  public interface CompChannel {
    Struct STRUCT = Struct.foreign("ibv_comp_channel");
    Member FD = new Member("fd", 8, 4);
  }

  public interface Mr {
    Struct STRUCT = Struct.foreign("ibv_mr");
    Member LKEY = new Member("lkey", 36, 4);
    Member RKEY = new Member("rkey", 40, 4);
  }

  public interface Mw {
    Struct STRUCT = Struct.foreign("ibv_mw");
    Member RKEY = new Member("rkey", 16, 4);
  }

  public interface Qp {
    Struct STRUCT = Struct.foreign("ibv_qp");
    Member QP_NUM = new Member("qp_num", 52, 4);
  }

  public interface AhAttr {
    Struct STRUCT = Struct.of("ibv_ah_attr", 32);
    Member DGID = new Member("grh.dgid", 0, 16);
    Member SGID_INDEX = new Member("grh.sgid_index", 20, 1);
    Member HOP_LIMIT = new Member("grh.hop_limit", 21, 1);
    Member TRAFFIC_CLASS = new Member("grh.traffic_class", 22, 1);
    Member DLID = new Member("dlid", 24, 2);
    Member SL = new Member("sl", 26, 1);
    Member SRC_PATH_BITS = new Member("src_path_bits", 27, 1);
    Member IS_GLOBAL = new Member("is_global", 29, 1);
    Member PORT_NUM = new Member("port_num", 30, 1);
  }

  public interface SrqAttr {
    Struct STRUCT = Struct.of("ibv_srq_attr", 12);
    Member MAX_WR = new Member("max_wr", 0, 4);
    Member MAX_SGE = new Member("max_sge", 4, 4);
    Member SRQ_LIMIT = new Member("srq_limit", 8, 4);
  }

  public interface SrqInitAttr {
    Struct STRUCT = Struct.of("ibv_srq_init_attr_ex", 64);
    Member ATTR = new Member("attr", 8, 12);
    Member COMP_MASK = new Member("comp_mask", 20, 4);
    Member SRQ_TYPE = new Member("srq_type", 24, 4);
    Member PD = new Member("pd", 32, 8);
    Member XRCD = new Member("xrcd", 40, 8);
    Member CQ = new Member("cq", 48, 8);
  }

  public interface XrcdInitAttr {
    Struct STRUCT = Struct.of("ibv_xrcd_init_attr", 12);
    Member COMP_MASK = new Member("comp_mask", 0, 4);
    Member FD = new Member("fd", 4, 4);
    Member OFLAGS = new Member("oflags", 8, 4);
  }

  public interface QpInitAttr {
    Struct STRUCT = Struct.of("ibv_qp_init_attr_ex", 136);
    Member SEND_CQ = new Member("send_cq", 8, 8);
    Member RECV_CQ = new Member("recv_cq", 16, 8);
    Member SRQ = new Member("srq", 24, 8);
    Member MAX_SEND_WR = new Member("cap.max_send_wr", 32, 4);
    Member MAX_RECV_WR = new Member("cap.max_recv_wr", 36, 4);
    Member MAX_SEND_SGE = new Member("cap.max_send_sge", 40, 4);
    Member MAX_RECV_SGE = new Member("cap.max_recv_sge", 44, 4);
    Member MAX_INLINE_DATA = new Member("cap.max_inline_data", 48, 4);
    Member QP_TYPE = new Member("qp_type", 52, 4);
    Member COMP_MASK = new Member("comp_mask", 60, 4);
    Member PD = new Member("pd", 64, 8);
    Member XRCD = new Member("xrcd", 72, 8);
    Member SEND_OPS_FLAGS = new Member("send_ops_flags", 128, 8);
  }

  public interface QpAttr {
    Struct STRUCT = Struct.of("ibv_qp_attr", 144);
    Member QP_STATE = new Member("qp_state", 0, 4);

    Member PATH_MTU = new Member("path_mtu", 8, 4);
    Member QKEY = new Member("qkey", 16, 4);
    Member RQ_PSN = new Member("rq_psn", 20, 4);
    Member SQ_PSN = new Member("sq_psn", 24, 4);
    Member DEST_QP_NUM = new Member("dest_qp_num", 28, 4);
    Member QP_ACCESS_FLAGS = new Member("qp_access_flags", 32, 4);
    Member AH_ATTR = new Member("ah_attr", 56, 32);
    Member PKEY_INDEX = new Member("pkey_index", 120, 2);
    Member EN_SQD_ASYNC_NOTIFY = new Member("en_sqd_async_notify", 124, 1);
    Member SQ_DRAINING = new Member("sq_draining", 125, 1);
    Member MAX_RD_ATOMIC = new Member("max_rd_atomic", 126, 1);
    Member MAX_DEST_RD_ATOMIC = new Member("max_dest_rd_atomic", 127, 1);
    Member MIN_RNR_TIMER = new Member("min_rnr_timer", 128, 1);
    Member PORT_NUM = new Member("port_num", 129, 1);
    Member TIMEOUT = new Member("timeout", 130, 1);
    Member RETRY_CNT = new Member("retry_cnt", 131, 1);
    Member RNR_RETRY = new Member("rnr_retry", 132, 1);
  }
}
