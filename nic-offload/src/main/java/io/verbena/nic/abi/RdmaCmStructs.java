package io.verbena.nic.abi;

import io.verbena.linux.Struct;
import io.verbena.linux.Struct.Member;

/** The structures of librdmacm, and those of the C library that go with them. */
public final class RdmaCmStructs {
  private RdmaCmStructs() {}

  public interface EventChannel {
    Struct STRUCT = new Struct("rdma_event_channel");
    Member FD = STRUCT.at("fd", 0, 4);
  }

  public interface Id {
    Struct STRUCT = new Struct("rdma_cm_id");
    Member VERBS = STRUCT.at("verbs", 0, 8);
    Member SRC_ADDR = STRUCT.at("route.addr.src_addr", 32, 16);
    Member DST_ADDR = STRUCT.at("route.addr.dst_addr", 160, 16);
    Member PATH_REC = STRUCT.at("route.path_rec", 328, 8);
    Member PORT_NUM = STRUCT.at("port_num", 348, 1);
  }

  public interface PathRecord {
    Struct STRUCT = new Struct("ibv_sa_path_rec");
    Member MTU = STRUCT.at("mtu", 58, 1);
  }

  public interface Event {
    Struct STRUCT = new Struct("rdma_cm_event");
    Member ID = STRUCT.at("id", 0, 8);
    Member LISTEN_ID = STRUCT.at("listen_id", 8, 8);
    Member TYPE = STRUCT.at("event", 16, 4);
    Member STATUS = STRUCT.at("status", 20, 4);
    Member CONN = STRUCT.at("param.conn", 24, 24);
    Member UD_AH_ATTR = STRUCT.at("param.ud.ah_attr", 40, 32);
    Member UD_QP_NUM = STRUCT.at("param.ud.qp_num", 72, 4);
    Member UD_QKEY = STRUCT.at("param.ud.qkey", 76, 4);
  }

  public interface ConnParam {
    Struct STRUCT = new Struct("rdma_conn_param", 24);
    Member PRIVATE_DATA = STRUCT.at("private_data", 0, 8);
    Member PRIVATE_DATA_LEN = STRUCT.at("private_data_len", 8, 1);
    Member RESPONDER_RESOURCES = STRUCT.at("responder_resources", 9, 1);
    Member INITIATOR_DEPTH = STRUCT.at("initiator_depth", 10, 1);
    Member FLOW_CONTROL = STRUCT.at("flow_control", 11, 1);
    Member RETRY_COUNT = STRUCT.at("retry_count", 12, 1);
    Member RNR_RETRY_COUNT = STRUCT.at("rnr_retry_count", 13, 1);
    Member SRQ = STRUCT.at("srq", 14, 1);
    Member QP_NUM = STRUCT.at("qp_num", 16, 4);
  }

  public interface Ipv4 {
    Struct STRUCT = new Struct("sockaddr_in", 16);
    Member FAMILY = STRUCT.at("sin_family", 0, 2);
    Member PORT = STRUCT.at("sin_port", 2, 2);
    Member ADDRESS = STRUCT.at("sin_addr", 4, 4);
  }

  public interface Ipv6 {
    Struct STRUCT = new Struct("sockaddr_in6", 28);
    Member FAMILY = STRUCT.at("sin6_family", 0, 2);
    Member PORT = STRUCT.at("sin6_port", 2, 2);
    Member ADDRESS = STRUCT.at("sin6_addr", 8, 16);
    Member SCOPE = STRUCT.at("sin6_scope_id", 24, 4);
  }

  public interface PollFd {
    Struct STRUCT = new Struct("pollfd", 8);
    Member FD = STRUCT.at("fd", 0, 4);
    Member EVENTS = STRUCT.at("events", 4, 2);
    Member REVENTS = STRUCT.at("revents", 6, 2);
  }
}
