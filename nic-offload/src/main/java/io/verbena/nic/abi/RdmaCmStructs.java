package io.verbena.nic.abi;

import io.verbena.nic.abi.Struct.Member;

/** The structures of librdmacm, and those of the C library that go with them. */
public final class RdmaCmStructs {
  private RdmaCmStructs() {}

  public interface EventChannel {
    Struct STRUCT = Struct.foreign("rdma_event_channel");
    Member FD = new Member("fd", 0, 4);
  }

  public interface Id {
    Struct STRUCT = Struct.foreign("rdma_cm_id");
    Member VERBS = new Member("verbs", 0, 8);
    Member SRC_ADDR = new Member("route.addr.src_addr", 32, 16);
    Member DST_ADDR = new Member("route.addr.dst_addr", 160, 16);
    Member PATH_REC = new Member("route.path_rec", 328, 8);
    Member PORT_NUM = new Member("port_num", 348, 1);
  }

  public interface PathRecord {
    Struct STRUCT = Struct.foreign("ibv_sa_path_rec");
    Member MTU = new Member("mtu", 58, 1);
  }

  public interface Event {
    Struct STRUCT = Struct.foreign("rdma_cm_event");
    Member ID = new Member("id", 0, 8);
    Member LISTEN_ID = new Member("listen_id", 8, 8);
    Member TYPE = new Member("event", 16, 4);
    Member STATUS = new Member("status", 20, 4);
    Member CONN = new Member("param.conn", 24, 24);
    Member UD_AH_ATTR = new Member("param.ud.ah_attr", 40, 32);
    Member UD_QP_NUM = new Member("param.ud.qp_num", 72, 4);
    Member UD_QKEY = new Member("param.ud.qkey", 76, 4);
  }

  public interface ConnParam {
    Struct STRUCT = Struct.of("rdma_conn_param", 24);
    Member PRIVATE_DATA = new Member("private_data", 0, 8);
    Member PRIVATE_DATA_LEN = new Member("private_data_len", 8, 1);
    Member RESPONDER_RESOURCES = new Member("responder_resources", 9, 1);
    Member INITIATOR_DEPTH = new Member("initiator_depth", 10, 1);
    Member FLOW_CONTROL = new Member("flow_control", 11, 1);
    Member RETRY_COUNT = new Member("retry_count", 12, 1);
    Member RNR_RETRY_COUNT = new Member("rnr_retry_count", 13, 1);
    Member SRQ = new Member("srq", 14, 1);
    Member QP_NUM = new Member("qp_num", 16, 4);
  }

  public interface Ipv4 {
    Struct STRUCT = Struct.of("sockaddr_in", 16);
    Member FAMILY = new Member("sin_family", 0, 2);
    Member PORT = new Member("sin_port", 2, 2);
    Member ADDRESS = new Member("sin_addr", 4, 4);
  }

  public interface Ipv6 {
    Struct STRUCT = Struct.of("sockaddr_in6", 28);
    Member FAMILY = new Member("sin6_family", 0, 2);
    Member PORT = new Member("sin6_port", 2, 2);
    Member ADDRESS = new Member("sin6_addr", 8, 16);
    Member SCOPE = new Member("sin6_scope_id", 24, 4);
  }

  public interface PollFd {
    Struct STRUCT = Struct.of("pollfd", 8);
    Member FD = new Member("fd", 0, 4);
    Member EVENTS = new Member("events", 4, 2);
    Member REVENTS = new Member("revents", 6, 2);
  }
}
