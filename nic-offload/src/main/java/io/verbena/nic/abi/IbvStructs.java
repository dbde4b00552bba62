package io.verbena.nic.abi;

import io.verbena.linux.Struct;
import io.verbena.linux.Struct.Member;

/** The structures of libibverbs that describe a device and make its objects. */
public final class IbvStructs {
  private IbvStructs() {}

  public interface Device {
    Struct STRUCT = new Struct("ibv_device");
    Member NAME = STRUCT.at("name", 24, 64);
    Member TRANSPORT_TYPE = STRUCT.at("transport_type", 20, 4);
  }

  public interface Context {
    Struct STRUCT = new Struct("ibv_context", 328);
    Member DEVICE = STRUCT.at("device", 0, 8);
    Member ALLOC_MW = STRUCT.at("ops.alloc_mw", 64, 8);
    Member DEALLOC_MW = STRUCT.at("ops.dealloc_mw", 80, 8);
    Member POLL_CQ = STRUCT.at("ops.poll_cq", 96, 8);
    Member REQ_NOTIFY_CQ = STRUCT.at("ops.req_notify_cq", 104, 8);
    Member POST_SRQ_RECV = STRUCT.at("ops.post_srq_recv", 168, 8);
    Member POST_SEND = STRUCT.at("ops.post_send", 208, 8);
    Member POST_RECV = STRUCT.at("ops.post_recv", 216, 8);
    Member ASYNC_FD = STRUCT.at("async_fd", 268, 4);
    Member ABI_COMPAT = STRUCT.at("abi_compat", 320, 8);
  }

  /** It grows at the front, so offsets count from the context at its end. */
  public interface ExtendedContext {
    Struct STRUCT = new Struct("verbs_context");
    Member ADVISE_MR = STRUCT.at("advise_mr", -312, 8);
    Member ALLOC_PARENT_DOMAIN = STRUCT.at("alloc_parent_domain", -208, 8);
    Member DEALLOC_TD = STRUCT.at("dealloc_td", -200, 8);
    Member ALLOC_TD = STRUCT.at("alloc_td", -192, 8);
    Member CREATE_QP_EX = STRUCT.at("create_qp_ex", -56, 8);
    Member GET_SRQ_NUM = STRUCT.at("get_srq_num", -48, 8);
    Member CREATE_SRQ_EX = STRUCT.at("create_srq_ex", -40, 8);
    Member OPEN_XRCD = STRUCT.at("open_xrcd", -32, 8);
    Member CLOSE_XRCD = STRUCT.at("close_xrcd", -24, 8);
    Member SIZE = STRUCT.at("sz", -8, 8);
  }

  public interface DeviceAttr {
    Struct STRUCT = new Struct("ibv_device_attr", 232);
    Member FW_VER = STRUCT.at("fw_ver", 0, 64);
    Member VENDOR_ID = STRUCT.at("vendor_id", 96, 4);
    Member VENDOR_PART_ID = STRUCT.at("vendor_part_id", 100, 4);
    Member MAX_QP = STRUCT.at("max_qp", 108, 4);
    Member MAX_QP_WR = STRUCT.at("max_qp_wr", 112, 4);
    Member DEVICE_CAP_FLAGS = STRUCT.at("device_cap_flags", 116, 4);
    Member MAX_SGE = STRUCT.at("max_sge", 120, 4);
    Member MAX_CQ = STRUCT.at("max_cq", 128, 4);
    Member MAX_CQE = STRUCT.at("max_cqe", 132, 4);
    Member MAX_MR = STRUCT.at("max_mr", 136, 4);
    Member MAX_PD = STRUCT.at("max_pd", 140, 4);
    Member MAX_QP_RD_ATOM = STRUCT.at("max_qp_rd_atom", 144, 4);
    Member MAX_QP_INIT_RD_ATOM = STRUCT.at("max_qp_init_rd_atom", 156, 4);
    Member ATOMIC_CAP = STRUCT.at("atomic_cap", 164, 4);
    Member MAX_MW = STRUCT.at("max_mw", 176, 4);
    Member MAX_MCAST_GRP = STRUCT.at("max_mcast_grp", 188, 4);
    Member MAX_MCAST_QP_ATTACH = STRUCT.at("max_mcast_qp_attach", 192, 4);
    Member MAX_SRQ = STRUCT.at("max_srq", 212, 4);
    Member MAX_SRQ_WR = STRUCT.at("max_srq_wr", 216, 4);
    Member MAX_SRQ_SGE = STRUCT.at("max_srq_sge", 220, 4);
    Member PHYS_PORT_CNT = STRUCT.at("phys_port_cnt", 227, 1);
  }

  public interface PortAttr {
    Struct STRUCT = new Struct("ibv_port_attr", 52);
    Member STATE = STRUCT.at("state", 0, 4);
    Member ACTIVE_MTU = STRUCT.at("active_mtu", 8, 4);
    Member GID_TBL_LEN = STRUCT.at("gid_tbl_len", 12, 4);
    Member MAX_MSG_SZ = STRUCT.at("max_msg_sz", 20, 4);
    Member PKEY_TBL_LEN = STRUCT.at("pkey_tbl_len", 32, 2);
    Member LID = STRUCT.at("lid", 34, 2);
    Member SM_LID = STRUCT.at("sm_lid", 36, 2);
    Member LMC = STRUCT.at("lmc", 38, 1);
    Member LINK_LAYER = STRUCT.at("link_layer", 46, 1);
  }

  public interface GidEntry {
    Struct STRUCT = new Struct("ibv_gid_entry", 32);
    Member GID = STRUCT.at("gid", 0, 16);
    Member GID_TYPE = STRUCT.at("gid_type", 24, 4);
    Member NDEV_IFINDEX = STRUCT.at("ndev_ifindex", 28, 4);
  }

  public interface AsyncEvent {
    Struct STRUCT = new Struct("ibv_async_event", 16);
    Member ELEMENT = STRUCT.at("element.qp", 0, 8);
    Member PORT_NUM = STRUCT.at("element.port_num", 0, 4);
    Member EVENT_TYPE = STRUCT.at("event_type", 8, 4);
  }

  public interface CompChannel {
    Struct STRUCT = new Struct("ibv_comp_channel");
    Member FD = STRUCT.at("fd", 8, 4);
  }

  public interface Mr {
    Struct STRUCT = new Struct("ibv_mr");
    Member LKEY = STRUCT.at("lkey", 36, 4);
    Member RKEY = STRUCT.at("rkey", 40, 4);
  }

  public interface Mw {
    Struct STRUCT = new Struct("ibv_mw");
    Member RKEY = STRUCT.at("rkey", 16, 4);
  }

  public interface Qp {
    Struct STRUCT = new Struct("ibv_qp");
    Member QP_NUM = STRUCT.at("qp_num", 52, 4);
  }

  public interface AhAttr {
    Struct STRUCT = new Struct("ibv_ah_attr", 32);
    Member DGID = STRUCT.at("grh.dgid", 0, 16);
    Member SGID_INDEX = STRUCT.at("grh.sgid_index", 20, 1);
    Member HOP_LIMIT = STRUCT.at("grh.hop_limit", 21, 1);
    Member TRAFFIC_CLASS = STRUCT.at("grh.traffic_class", 22, 1);
    Member DLID = STRUCT.at("dlid", 24, 2);
    Member SL = STRUCT.at("sl", 26, 1);
    Member SRC_PATH_BITS = STRUCT.at("src_path_bits", 27, 1);
    Member IS_GLOBAL = STRUCT.at("is_global", 29, 1);
    Member PORT_NUM = STRUCT.at("port_num", 30, 1);
  }

  public interface SrqAttr {
    Struct STRUCT = new Struct("ibv_srq_attr", 12);
    Member MAX_WR = STRUCT.at("max_wr", 0, 4);
    Member MAX_SGE = STRUCT.at("max_sge", 4, 4);
    Member SRQ_LIMIT = STRUCT.at("srq_limit", 8, 4);
  }

  public interface SrqInitAttr {
    Struct STRUCT = new Struct("ibv_srq_init_attr_ex", 64);
    Member ATTR = STRUCT.at("attr", 8, 12);
    Member COMP_MASK = STRUCT.at("comp_mask", 20, 4);
    Member SRQ_TYPE = STRUCT.at("srq_type", 24, 4);
    Member PD = STRUCT.at("pd", 32, 8);
    Member XRCD = STRUCT.at("xrcd", 40, 8);
    Member CQ = STRUCT.at("cq", 48, 8);
  }

  public interface ParentDomainInitAttr {
    Struct STRUCT = new Struct("ibv_parent_domain_init_attr", 48);
    Member PD = STRUCT.at("pd", 0, 8);
    Member TD = STRUCT.at("td", 8, 8);
  }

  public interface XrcdInitAttr {
    Struct STRUCT = new Struct("ibv_xrcd_init_attr", 12);
    Member COMP_MASK = STRUCT.at("comp_mask", 0, 4);
    Member FD = STRUCT.at("fd", 4, 4);
    Member OFLAGS = STRUCT.at("oflags", 8, 4);
  }

  public interface QpInitAttr {
    Struct STRUCT = new Struct("ibv_qp_init_attr_ex", 136);
    Member SEND_CQ = STRUCT.at("send_cq", 8, 8);
    Member RECV_CQ = STRUCT.at("recv_cq", 16, 8);
    Member SRQ = STRUCT.at("srq", 24, 8);
    Member MAX_SEND_WR = STRUCT.at("cap.max_send_wr", 32, 4);
    Member MAX_RECV_WR = STRUCT.at("cap.max_recv_wr", 36, 4);
    Member MAX_SEND_SGE = STRUCT.at("cap.max_send_sge", 40, 4);
    Member MAX_RECV_SGE = STRUCT.at("cap.max_recv_sge", 44, 4);
    Member MAX_INLINE_DATA = STRUCT.at("cap.max_inline_data", 48, 4);
    Member QP_TYPE = STRUCT.at("qp_type", 52, 4);
    Member COMP_MASK = STRUCT.at("comp_mask", 60, 4);
    Member PD = STRUCT.at("pd", 64, 8);
    Member XRCD = STRUCT.at("xrcd", 72, 8);
    Member SEND_OPS_FLAGS = STRUCT.at("send_ops_flags", 128, 8);
  }

  public interface QpAttr {
    Struct STRUCT = new Struct("ibv_qp_attr", 144);
    Member QP_STATE = STRUCT.at("qp_state", 0, 4);

    Member PATH_MTU = STRUCT.at("path_mtu", 8, 4);
    Member QKEY = STRUCT.at("qkey", 16, 4);
    Member RQ_PSN = STRUCT.at("rq_psn", 20, 4);
    Member SQ_PSN = STRUCT.at("sq_psn", 24, 4);
    Member DEST_QP_NUM = STRUCT.at("dest_qp_num", 28, 4);
    Member QP_ACCESS_FLAGS = STRUCT.at("qp_access_flags", 32, 4);
    Member AH_ATTR = STRUCT.at("ah_attr", 56, 32);
    Member PKEY_INDEX = STRUCT.at("pkey_index", 120, 2);
    Member EN_SQD_ASYNC_NOTIFY = STRUCT.at("en_sqd_async_notify", 124, 1);
    Member SQ_DRAINING = STRUCT.at("sq_draining", 125, 1);
    Member MAX_RD_ATOMIC = STRUCT.at("max_rd_atomic", 126, 1);
    Member MAX_DEST_RD_ATOMIC = STRUCT.at("max_dest_rd_atomic", 127, 1);
    Member MIN_RNR_TIMER = STRUCT.at("min_rnr_timer", 128, 1);
    Member PORT_NUM = STRUCT.at("port_num", 129, 1);
    Member TIMEOUT = STRUCT.at("timeout", 130, 1);
    Member RETRY_CNT = STRUCT.at("retry_cnt", 131, 1);
    Member RNR_RETRY = STRUCT.at("rnr_retry", 132, 1);
  }
}
