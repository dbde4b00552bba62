package io.verbena.shim.abi;

/** From {@code rdma/rdma_netlink.h}, where each name starts with {@code RDMA_NLDEV_}. */
public final class NldevAbi {
  public static final int CMD_GET = 1;
  public static final int CMD_PORT_GET = 5;
  public static final int CMD_RES_GET = 9;
  public static final int CMD_RES_QP_GET = 10;

  public static final int ATTR_DEV_INDEX = 1;
  public static final int ATTR_DEV_NAME = 2;
  public static final int ATTR_PORT_INDEX = 3;
  public static final int ATTR_CAP_FLAGS = 4;
  public static final int ATTR_FW_VERSION = 5;
  public static final int ATTR_NODE_GUID = 6;
  public static final int ATTR_SYS_IMAGE_GUID = 7;
  public static final int ATTR_SUBNET_PREFIX = 8;
  public static final int ATTR_LID = 9;
  public static final int ATTR_SM_LID = 10;
  public static final int ATTR_LMC = 11;
  public static final int ATTR_PORT_STATE = 12;
  public static final int ATTR_PORT_PHYS_STATE = 13;
  public static final int ATTR_DEV_NODE_TYPE = 14;
  public static final int ATTR_RES_SUMMARY = 15;
  public static final int ATTR_RES_SUMMARY_ENTRY = 16;
  public static final int ATTR_RES_SUMMARY_ENTRY_NAME = 17;
  public static final int ATTR_RES_SUMMARY_ENTRY_CURR = 18;
  public static final int ATTR_RES_QP = 19;
  public static final int ATTR_RES_QP_ENTRY = 20;
  public static final int ATTR_RES_LQPN = 21;
  public static final int ATTR_RES_RQPN = 22;
  public static final int ATTR_RES_RQ_PSN = 23;
  public static final int ATTR_RES_SQ_PSN = 24;
  public static final int ATTR_RES_TYPE = 26;
  public static final int ATTR_RES_STATE = 27;
  public static final int ATTR_RES_PID = 28;
  public static final int ATTR_NDEV_INDEX = 50;
  public static final int ATTR_NDEV_NAME = 51;
  public static final int ATTR_DEV_PROTOCOL = 67;

  private NldevAbi() {}
}
