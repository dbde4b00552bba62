package io.verbena.nic.abi;

/** Constants of rdma-core's headers, under their own names. */
public final class IbvConstants {
  public static final int IBV_TRANSPORT_IB = 0;
  public static final int IBV_LINK_LAYER_ETHERNET = 2;
  public static final int IBV_GID_TYPE_ROCE_V2 = 2;
  public static final int IBV_ATOMIC_NONE = 0;
  public static final int IBV_DEVICE_XRC = 0x100000;
  public static final int IBV_DEVICE_SRQ_RESIZE = 0x2000;
  public static final int IBV_PORT_INIT = 2;
  public static final int IBV_PORT_ARMED = 3;
  public static final int IBV_PORT_ACTIVE = 4;

  public static final int IBV_ACCESS_ZERO_BASED = 32;
  public static final int IBV_MW_TYPE_1 = 1;
  public static final int IBV_MW_TYPE_2 = 2;
  public static final int IBV_ADVISE_MR_FLAG_FLUSH = 1;
  public static final int IBV_REREG_MR_CHANGE_TRANSLATION = 1;
  public static final int IBV_REREG_MR_CHANGE_PD = 2;
  public static final int IBV_REREG_MR_CHANGE_ACCESS = 4;

  public static final int IBV_SRQ_MAX_WR = 1;
  public static final int IBV_SRQ_LIMIT = 2;
  public static final int IBV_SRQT_XRC = 1;
  public static final int IBV_SRQ_INIT_ATTR_TYPE = 1;
  public static final int IBV_SRQ_INIT_ATTR_PD = 2;
  public static final int IBV_SRQ_INIT_ATTR_XRCD = 4;
  public static final int IBV_SRQ_INIT_ATTR_CQ = 8;
  public static final int IBV_XRCD_INIT_ATTR_FD = 1;
  public static final int IBV_XRCD_INIT_ATTR_OFLAGS = 2;

  public static final int IBV_QPT_RC = 2;
  public static final int IBV_QPT_UC = 3;
  public static final int IBV_QPT_UD = 4;
  public static final int IBV_QPT_XRC_SEND = 9;
  public static final int IBV_QPT_XRC_RECV = 10;
  public static final int IBV_QPS_ERR = 6;
  public static final int IBV_QP_INIT_ATTR_PD = 1;
  public static final int IBV_QP_INIT_ATTR_XRCD = 2;
  public static final int IBV_QP_INIT_ATTR_SEND_OPS_FLAGS = 64;
  public static final int IBV_QP_EX_WITH_RDMA_WRITE = 1;
  public static final int IBV_QP_EX_WITH_RDMA_READ = 16;
  public static final int IBV_QP_EX_WITH_SEND = 4;
  public static final int IBV_QP_EX_WITH_ATOMIC_CMP_AND_SWP = 32;
  public static final int IBV_QP_EX_WITH_BIND_MW = 0x100;
  public static final int IBV_QP_EX_WITH_ATOMIC_WRITE = 0x1000;

  public static final int IBV_WR_RDMA_WRITE = 0;
  public static final int IBV_WR_RDMA_WRITE_WITH_IMM = 1;
  public static final int IBV_WR_SEND = 2;
  public static final int IBV_WR_SEND_WITH_IMM = 3;
  public static final int IBV_WR_RDMA_READ = 4;
  public static final int IBV_WR_ATOMIC_CMP_AND_SWP = 5;
  public static final int IBV_WR_ATOMIC_FETCH_AND_ADD = 6;
  public static final int IBV_WR_LOCAL_INV = 7;
  public static final int IBV_WR_BIND_MW = 8;
  public static final int IBV_WR_SEND_WITH_INV = 9;
  public static final int IBV_SEND_FENCE = 1;
  public static final int IBV_SEND_SIGNALED = 2;
  public static final int IBV_SEND_SOLICITED = 4;
  public static final int IBV_SEND_INLINE = 8;

  public static final int IBV_WC_SUCCESS = 0;
  public static final int IBV_WC_WR_FLUSH_ERR = 5;
  public static final int IBV_WC_LOC_ACCESS_ERR = 8;
  public static final int IBV_WC_RECV_RDMA_WITH_IMM = 129;
  public static final int IBV_WC_GRH = 1;
  public static final int IBV_WC_WITH_IMM = 2;
  public static final int IBV_WC_IP_CSUM_OK = 4;
  public static final int IBV_WC_WITH_INV = 8;

  public static final int IBV_EVENT_COMM_EST = 4;

  public static final int RDMA_PS_TCP = 0x106;
  public static final int RDMA_PS_UDP = 0x111;
  public static final int RDMA_OPTION_ID_TOS = 0;
  public static final int RDMA_OPTION_ID_AFONLY = 2;
  public static final int RDMA_OPTION_ID_ACK_TIMEOUT = 3;
  public static final int RDMA_OPTION_ID = 0;
  public static final int RDMA_CM_EVENT_ADDR_RESOLVED = 0;
  public static final int RDMA_CM_EVENT_ROUTE_RESOLVED = 2;
  public static final int RDMA_CM_EVENT_CONNECT_REQUEST = 4;
  public static final int RDMA_CM_EVENT_CONNECT_RESPONSE = 5;
  public static final int RDMA_CM_EVENT_REJECTED = 8;
  public static final int RDMA_CM_EVENT_ESTABLISHED = 9;
  public static final int RDMA_CM_EVENT_DISCONNECTED = 10;
  public static final int RDMA_CM_EVENT_ADDR_CHANGE = 14;
  public static final int RDMA_CM_EVENT_TIMEWAIT_EXIT = 15;

  public static final int MLX5DV_CONTEXT_FLAGS_DEVX = 1;
  public static final int MLX5DV_QP_INIT_ATTR_MASK_QP_CREATE_FLAGS = 1;
  public static final int MLX5DV_QP_INIT_ATTR_MASK_SEND_OPS_FLAGS = 4;
  public static final int MLX5DV_QP_CREATE_DISABLE_SCATTER_TO_CQE = 8;
  public static final int MLX5DV_QP_EX_WITH_RAW_WQE = 8;

  private IbvConstants() {}
}
