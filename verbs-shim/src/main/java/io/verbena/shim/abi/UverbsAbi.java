package io.verbena.shim.abi;

import io.verbena.link.UverbsCodes;
import io.verbena.linux.Struct;
import io.verbena.linux.StructValue;
import io.verbena.verbs.Mtu;
import io.verbena.verbs.QueuePairState;

/** From {@code rdma/ib_user_verbs.h}. */
public final class UverbsAbi {
  public static final Struct HEADER = of("cmd_hdr").u32("command").u16("in_words out_words");
  public static final Struct EX_HEADER =
      of("ex_cmd_hdr").u64("response").u16("provider_in_words provider_out_words").skip(4);

  public static final Struct ASYNC_EVENT =
      of("async_event_desc").u64("element").u32("event_type").skip(4);
  public static final Struct COMP_EVENT = of("comp_event_desc").u64("cq_handle");

  public static final Struct GET_CONTEXT = of("get_context").u64("response");
  public static final Struct GET_CONTEXT_RESP =
      of("get_context_resp").u32("async_fd num_comp_vectors");

  public static final Struct QUERY_DEVICE = of("query_device").u64("response");
  public static final Struct QUERY_DEVICE_RESP =
      of("query_device_resp")
          .u64("fw_ver node_guid sys_image_guid max_mr_size page_size_cap")
          .u32("vendor_id vendor_part_id hw_ver max_qp max_qp_wr device_cap_flags max_sge")
          .u32("max_sge_rd max_cq max_cqe max_mr max_pd max_qp_rd_atom max_ee_rd_atom")
          .u32("max_res_rd_atom max_qp_init_rd_atom max_ee_init_rd_atom atomic_cap max_ee max_rdd")
          .u32("max_mw max_raw_ipv6_qp max_raw_ethy_qp max_mcast_grp max_mcast_qp_attach")
          .u32("max_total_mcast_qp_attach max_ah max_fmr max_map_per_fmr max_srq max_srq_wr")
          .u32("max_srq_sge")
          .u16("max_pkeys")
          .u8("local_ca_ack_delay phys_port_cnt")
          .skip(4);
  public static final Struct EX_QUERY_DEVICE = of("ex_query_device").u32("comp_mask").skip(4);
  public static final Struct EX_QUERY_DEVICE_RESP =
      of("ex_query_device_resp")
          .nested(QUERY_DEVICE_RESP, "base")
          .u32("comp_mask response_length")
          .u64("odp_caps.general_caps")
          .u32("odp_caps.per_transport_caps.rc_odp_caps odp_caps.per_transport_caps.uc_odp_caps")
          .u32("odp_caps.per_transport_caps.ud_odp_caps")
          .skip(4)
          .u64("timestamp_mask hca_core_clock device_cap_flags_ex")
          .skip(64)
          .u32("xrc_odp_caps")
          .skip(4);

  public static final Struct QUERY_PORT = of("query_port").u64("response").u8("port_num").skip(7);
  public static final Struct QUERY_PORT_RESP =
      of("query_port_resp")
          .u32("port_cap_flags max_msg_sz bad_pkey_cntr qkey_viol_cntr gid_tbl_len")
          .u16("pkey_tbl_len lid sm_lid")
          .u8("state max_mtu active_mtu lmc max_vl_num sm_sl subnet_timeout init_type_reply")
          .u8("active_width active_speed phys_state link_layer flags reserved");

  public static final Struct ALLOC_PD = of("alloc_pd").u64("response");
  public static final Struct ALLOC_PD_RESP = of("alloc_pd_resp").u32("pd_handle");
  public static final Struct DEALLOC_PD = of("dealloc_pd").u32("pd_handle");

  public static final Struct REG_MR =
      of("reg_mr").u64("response start length hca_va").u32("pd_handle access_flags");
  public static final Struct REG_MR_RESP = of("reg_mr_resp").u32("mr_handle lkey rkey");
  public static final Struct REREG_MR =
      of("rereg_mr")
          .u64("response")
          .u32("mr_handle flags")
          .u64("start length hca_va")
          .u32("pd_handle access_flags");
  public static final Struct REREG_MR_RESP = of("rereg_mr_resp").u32("lkey rkey");
  public static final Struct DEREG_MR = of("dereg_mr").u32("mr_handle");
  public static final Struct ALLOC_MW =
      of("alloc_mw").u64("response").u32("pd_handle").u8("mw_type");
  public static final Struct ALLOC_MW_RESP = of("alloc_mw_resp").u32("mw_handle rkey");
  public static final Struct DEALLOC_MW = of("dealloc_mw").u32("mw_handle");

  private static final Struct GLOBAL_ROUTE =
      of("global_route")
          .bytes(16, "dgid")
          .u32("flow_label")
          .u8("sgid_index hop_limit traffic_class");
  public static final Struct AH_ATTR =
      of("ah_attr")
          .nested(GLOBAL_ROUTE, "grh")
          .u16("dlid")
          .u8("sl src_path_bits static_rate is_global port_num");
  public static final Struct CREATE_AH =
      of("create_ah").u64("response user_handle").u32("pd_handle reserved").nested(AH_ATTR, "attr");
  public static final Struct CREATE_AH_RESP = of("create_ah_resp").u32("ah_handle");
  public static final Struct DESTROY_AH = of("destroy_ah").u32("ah_handle");

  public static final Struct CREATE_COMP_CHANNEL = of("create_comp_channel").u64("response");
  public static final Struct CREATE_COMP_CHANNEL_RESP = of("create_comp_channel_resp").u32("fd");
  public static final Struct CREATE_CQ =
      of("create_cq").u64("response user_handle").u32("cqe comp_vector comp_channel reserved");
  public static final Struct CREATE_CQ_RESP = of("create_cq_resp").u32("cq_handle cqe");
  public static final Struct EX_CREATE_CQ =
      of("ex_create_cq")
          .u64("user_handle")
          .u32("cqe comp_vector comp_channel comp_mask flags reserved");
  public static final Struct EX_CREATE_CQ_RESP =
      of("ex_create_cq_resp").nested(CREATE_CQ_RESP, "base").u32("comp_mask response_length");
  public static final Struct RESIZE_CQ = of("resize_cq").u64("response").u32("cq_handle cqe");
  public static final Struct RESIZE_CQ_RESP = of("resize_cq_resp").u32("cqe reserved");
  public static final Struct REQ_NOTIFY_CQ = of("req_notify_cq").u32("cq_handle solicited_only");
  public static final Struct DESTROY_CQ =
      of("destroy_cq").u64("response").u32("cq_handle reserved");
  public static final Struct DESTROY_CQ_RESP =
      of("destroy_cq_resp").u32("comp_events_reported async_events_reported");
  public static final Struct WC =
      of("wc")
          .u64("wr_id")
          .u32("status opcode vendor_err byte_len ex qp_num src_qp wc_flags")
          .u16("pkey_index slid")
          .u8("sl dlid_path_bits port_num");

  public static final Struct CREATE_QP = newQueuePair(of("create_qp").u64("response"));
  public static final Struct CREATE_QP_RESP =
      of("create_qp_resp")
          .u32("qp_handle qpn max_send_wr max_recv_wr max_send_sge max_recv_sge max_inline_data")
          .skip(4);
  public static final Struct EX_CREATE_QP =
      newQueuePair(of("ex_create_qp")).u32("comp_mask create_flags rwq_ind_tbl_handle source_qpn");
  public static final Struct EX_CREATE_QP_RESP =
      of("ex_create_qp_resp").nested(CREATE_QP_RESP, "base").u32("comp_mask response_length");

  private static final Struct QP_DEST =
      of("qp_dest")
          .bytes(16, "dgid")
          .u32("flow_label")
          .u16("dlid reserved")
          .u8("sgid_index hop_limit traffic_class sl src_path_bits static_rate is_global port_num");
  public static final Struct MODIFY_QP =
      of("modify_qp")
          .nested(QP_DEST, "dest alt_dest")
          .u32("qp_handle attr_mask qkey rq_psn sq_psn dest_qp_num qp_access_flags")
          .u16("pkey_index alt_pkey_index")
          .u8("qp_state cur_qp_state path_mtu path_mig_state en_sqd_async_notify max_rd_atomic")
          .u8("max_dest_rd_atomic min_rnr_timer port_num timeout retry_cnt rnr_retry alt_port_num")
          .u8("alt_timeout");
  public static final Struct QUERY_QP = of("query_qp").u64("response").u32("qp_handle attr_mask");
  public static final Struct QUERY_QP_RESP =
      of("query_qp_resp")
          .nested(QP_DEST, "dest alt_dest")
          .u32("max_send_wr max_recv_wr max_send_sge max_recv_sge max_inline_data qkey rq_psn")
          .u32("sq_psn dest_qp_num qp_access_flags")
          .u16("pkey_index alt_pkey_index")
          .u8("qp_state cur_qp_state path_mtu path_mig_state sq_draining max_rd_atomic")
          .u8("max_dest_rd_atomic min_rnr_timer port_num timeout retry_cnt rnr_retry alt_port_num")
          .u8("alt_timeout sq_sig_all")
          .skip(5);
  public static final Struct QP_ATTR =
      of("qp_attr")
          .u32("qp_attr_mask qp_state cur_qp_state path_mtu path_mig_state qkey rq_psn sq_psn")
          .u32("dest_qp_num qp_access_flags")
          .nested(AH_ATTR, "ah_attr alt_ah_attr")
          .skip(20)
          .u16("pkey_index alt_pkey_index")
          .u8("en_sqd_async_notify sq_draining max_rd_atomic max_dest_rd_atomic min_rnr_timer")
          .u8("port_num timeout retry_cnt rnr_retry")
          .skip(7);
  public static final Struct DESTROY_QP =
      of("destroy_qp").u64("response").u32("qp_handle reserved");
  public static final Struct DESTROY_QP_RESP = of("destroy_qp_resp").u32("events_reported");
  public static final Struct POST_SEND =
      of("post_send").u64("response").u32("qp_handle wr_count sge_count wqe_size");
  public static final Struct OPEN_XRCD = of("open_xrcd").u64("response").u32("fd oflags");
  public static final Struct OPEN_XRCD_RESP = of("open_xrcd_resp").u32("xrcd_handle");
  public static final Struct CLOSE_XRCD = of("close_xrcd").u32("xrcd_handle");
  public static final Struct OPEN_QP =
      of("open_qp").u64("response user_handle").u32("pd_handle qpn").u8("qp_type").skip(7);
  public static final Struct ATTACH_MCAST =
      of("attach_mcast").bytes(16, "gid").u32("qp_handle").u16("mlid reserved");

  public static final Struct CREATE_SRQ =
      of("create_srq").u64("response user_handle").u32("pd_handle max_wr max_sge srq_limit");
  public static final Struct CREATE_XSRQ =
      of("create_xsrq")
          .u64("response user_handle")
          .u32("srq_type pd_handle max_wr max_sge")
          .skip(8)
          .u32("xrcd_handle cq_handle");
  public static final Struct CREATE_SRQ_RESP =
      of("create_srq_resp").u32("srq_handle max_wr max_sge srqn");
  public static final Struct MODIFY_SRQ =
      of("modify_srq").u32("srq_handle attr_mask max_wr srq_limit");
  public static final Struct QUERY_SRQ = of("query_srq").u64("response").u32("srq_handle reserved");
  public static final Struct QUERY_SRQ_RESP =
      of("query_srq_resp").u32("max_wr max_sge srq_limit reserved");
  public static final Struct DESTROY_SRQ =
      of("destroy_srq").u64("response").u32("srq_handle reserved");
  public static final Struct DESTROY_SRQ_RESP = of("destroy_srq_resp").u32("events_reported");

  private UverbsAbi() {}

  private static Struct of(String name) {
    return new Struct("ib_uverbs_" + name);
  }

  private static Struct newQueuePair(Struct start) {
    return start
        .u64("user_handle")
        .u32("pd_handle send_cq_handle recv_cq_handle srq_handle max_send_wr max_recv_wr")
        .u32("max_send_sge max_recv_sge max_inline_data")
        .u8("sq_sig_all qp_type is_srq reserved");
  }

  /** Reads a queue pair's state, and refuses a number that names none. */
  public static QueuePairState state(StructValue values, String member) {
    return UverbsCodes.STATES.get(values.getWithin(member, 0, UverbsCodes.STATES.size() - 1));
  }

  /** Reads an MTU, and refuses a number that names none. */
  public static Mtu mtu(StructValue values, String member) {
    return Mtu.ofBytes(128 << values.getWithin(member, 1, 5));
  }
}
