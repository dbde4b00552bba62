package io.verbena.linux;

/** The kernel's interface for MADs, from {@code rdma/ib_user_mad.h}. */
public final class UmadAbi {
  public static final int ABI_VERSION = 5;

  // The ioctls.
  public static final int REGISTER_AGENT = 0xC01C1B01;
  public static final int UNREGISTER_AGENT = 0x40041B02;
  public static final int ENABLE_PKEY = 0x1B03;
  public static final int REGISTER_AGENT2 = 0xC0281B04;

  public static final Struct OLD_HEADER = header("hdr_old");
  public static final Struct HEADER = header("hdr").u16("pkey_index").skip(6);
  public static final Struct REG_REQ =
      of("reg_req")
          .u32("id")
          .bytes(16, "method_mask")
          .u8("qpn mgmt_class mgmt_class_version")
          .bytes(3, "oui")
          .u8("rmpp_version");
  public static final Struct REG_REQ2 =
      of("reg_req2")
          .u32("id qpn")
          .u8("mgmt_class mgmt_class_version")
          .u32("flags")
          .bytes(16, "method_mask")
          .u32("oui")
          .u8("rmpp_version");

  private UmadAbi() {}

  private static Struct of(String name) {
    return new Struct("ib_user_mad_" + name);
  }

  private static Struct header(String name) {
    return of(name)
        .u32("id status timeout_ms retries length qpn qkey")
        .u16("lid")
        .u8("sl path_bits grh_present gid_index hop_limit traffic_class")
        .bytes(16, "gid")
        .u32("flow_label");
  }
}
