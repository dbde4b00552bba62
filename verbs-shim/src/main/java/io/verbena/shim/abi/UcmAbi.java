package io.verbena.shim.abi;

import io.verbena.linux.Struct;

/** From {@code rdma/rdma_user_cm.h}. */
public final class UcmAbi {
  private static final Struct SOCKADDR =
      new Struct("sockaddr_in6").u16("sin6_family sin6_port").skip(20).u32("sin6_scope_id");
  private static final Struct PATH =
      new Struct("ib_user_path_rec")
          .bytes(16, "dgid sgid")
          .u16("dlid slid")
          .u32("raw_traffic flow_label reversible mtu")
          .u16("pkey")
          .u8("hop_limit traffic_class numb_path sl mtu_selector rate_selector rate")
          .u8("packet_life_time_selector packet_life_time preference");
  public static final Struct CONN_PARAM =
      of("conn_param")
          .u32("qp_num qkey")
          .bytes(256, "private_data")
          .u8("private_data_len srq responder_resources initiator_depth flow_control retry_count")
          .u8("rnr_retry_count valid");
  public static final Struct UD_PARAM =
      of("ud_param")
          .u32("qp_num qkey")
          .nested(UverbsAbi.AH_ATTR, "ah_attr")
          .bytes(256, "private_data")
          .u8("private_data_len")
          .skip(7);

  public static final Struct HEADER = of("cmd_hdr").u32("cmd").u16("in out");
  public static final Struct CREATE_ID =
      of("create_id").u64("uid response").u16("ps").u8("qp_type");
  public static final Struct CREATE_ID_RESP = of("create_id_resp").u32("id");
  public static final Struct DESTROY_ID = of("destroy_id").u64("response").u32("id reserved");
  public static final Struct DESTROY_ID_RESP = of("destroy_id_resp").u32("events_reported");
  public static final Struct BIND_IP =
      of("bind_ip").u64("response").nested(SOCKADDR, "addr").u32("id");
  public static final Struct RESOLVE_IP =
      of("resolve_ip").nested(SOCKADDR, "src_addr dst_addr").u32("id timeout_ms");
  public static final Struct RESOLVE_ROUTE = of("resolve_route").u32("id timeout_ms");
  public static final Struct QUERY = of("query").u64("response").u32("id option");
  public static final Struct QUERY_ROUTE_RESP =
      of("query_route_resp")
          .u64("node_guid")
          .nested(PATH, "ib_route[0] ib_route[1]")
          .nested(SOCKADDR, "src_addr dst_addr")
          .u32("num_paths")
          .u8("port_num")
          .u32("ibdev_index reserved1");
  public static final Struct CONNECT =
      of("connect").nested(CONN_PARAM, "conn_param").u32("id").skip(12);
  public static final Struct LISTEN = of("listen").u32("id backlog");
  public static final Struct ACCEPT =
      of("accept").u64("uid").nested(CONN_PARAM, "conn_param").u32("id").skip(12);
  public static final Struct REJECT =
      of("reject").u32("id").u8("private_data_len reason").skip(2).bytes(256, "private_data");
  public static final Struct DISCONNECT = of("disconnect").u32("id");
  public static final Struct INIT_QP_ATTR = of("init_qp_attr").u64("response").u32("id qp_state");
  public static final Struct NOTIFY = of("notify").u32("id event");
  public static final Struct JOIN_IP_MCAST =
      of("join_ip_mcast").u64("response uid").nested(SOCKADDR, "addr").u32("id");
  public static final Struct GET_EVENT = of("get_event").u64("response");
  public static final Struct EVENT_RESP =
      of("event_resp").u64("uid").u32("id event status").bytes(UD_PARAM.size(), "param").skip(12);
  public static final Struct SET_OPTION =
      of("set_option").u64("optval").u32("id level optname optlen");
  public static final Struct MIGRATE_ID = of("migrate_id").u64("response").u32("id fd");

  /** Linux has had this command since 6.18. */
  public static final Struct WRITE_CM_EVENT =
      of("write_cm_event").u32("id reserved event status").bytes(UD_PARAM.size(), "param");

  private UcmAbi() {}

  private static Struct of(String name) {
    return new Struct("rdma_ucm_" + name);
  }
}
