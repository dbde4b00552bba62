package io.verbena.shim.uverbs;

import io.verbena.linux.StructValue;
import io.verbena.resource.DeviceLimits;
import io.verbena.shim.abi.UverbsAbi;
import io.verbena.shim.adapter.ConnectxIdentity;
import io.verbena.shim.adapter.DeviceModel;
import io.verbena.shim.adapter.ServedAdapter;
import io.verbena.verbs.Limit;

/** What the device says of itself: only what holds for memory in another process. */
public final class DeviceQueries {
  /** A ring has a power of two of slots, and one stays empty. */
  static final int MAX_COMPLETIONS = (int) DeviceLimits.of(Limit.COMPLETION_QUEUE_ENTRIES) - 1;

  static final int MAX_REQUESTS = (int) DeviceLimits.of(Limit.WORK_REQUESTS) - 1;

  private static final int BAD_PKEY_COUNTER = 1 << 1;
  private static final int BAD_QKEY_COUNTER = 1 << 2;
  private static final int CURRENT_STATE_IN_MODIFY = 1 << 7;
  private static final int SYSTEM_IMAGE_GUID = 1 << 11;
  private static final int RNR_NAKS = 1 << 12;
  private static final int SRQ_RESIZE = 1 << 13;
  private static final int WINDOWS = 1 << 17;
  private static final int XRC = 1 << 20;
  private static final int MEMORY_EXTENSIONS = 1 << 21;
  private static final int WINDOWS_2B = 1 << 24;
  private static final long ON_DEMAND_PAGING = 1L << 31;
  private static final long GLOBAL_FLUSH = 1L << 38;
  private static final long PERSISTENT_FLUSH = 1L << 39;
  private static final int FLAGS =
      BAD_PKEY_COUNTER
          | BAD_QKEY_COUNTER
          | CURRENT_STATE_IN_MODIFY
          | SYSTEM_IMAGE_GUID
          | RNR_NAKS
          | SRQ_RESIZE
          | WINDOWS
          | XRC
          | MEMORY_EXTENSIONS
          | WINDOWS_2B;

  private static final long ONLY_RXE = SRQ_RESIZE | GLOBAL_FLUSH | PERSISTENT_FLUSH;

  private static final int EXPLICIT_AND_IMPLICIT = 3;

  /**
   * UC and UD may only send from such a region, since a message that meets a page fault is dropped.
   */
  private static final int PAGED_SEND = 1;

  /** SEND, receive, WRITE, READ, atomics, and a shared queue's receive. */
  private static final int PAGED_RELIABLE = 0x3F;

  private static final int PAGED_FLUSH = 0x40;

  /** So many fit in a ConnectX's WQE beside its other segments. */
  private static final int CONNECTX_ENTRIES = 30;

  private static final long CLOCK_KILOHERTZ = 1_000_000;

  private static final int ATOMIC_HCA = 1;
  private static final int NO_VENDOR = 0xFFFFFF;

  private DeviceQueries() {}

  /** The device's {@code device_cap_flags_ex}. */
  public static long flags(DeviceModel model) {
    long all = FLAGS | ON_DEMAND_PAGING | ONLY_RXE;
    return model == DeviceModel.RXE ? all : all & ~ONLY_RXE;
  }

  static StructValue device(ServedAdapter adapter) {
    boolean connectx = adapter.model() == DeviceModel.CONNECTX;
    long reads = DeviceLimits.of(Limit.READS_AND_ATOMICS);
    long entries = connectx ? CONNECTX_ENTRIES : DeviceLimits.of(Limit.SCATTER_GATHER_ENTRIES);
    long groups = DeviceLimits.of(Limit.MULTICAST_GROUPS);
    long members = DeviceLimits.of(Limit.MULTICAST_GROUP_MEMBERS);
    return UverbsAbi.QUERY_DEVICE_RESP
        .create()
        .setBigEndian("node_guid", adapter.link().guid())
        .setBigEndian("sys_image_guid", adapter.link().guid())
        .set("max_mr_size", Long.MAX_VALUE)
        .set("page_size_cap", 0xFFFF_F000L)
        .set("vendor_id", connectx ? ConnectxIdentity.OUI : NO_VENDOR)
        .set("vendor_part_id", connectx ? ConnectxIdentity.PCI_DEVICE : 0)
        .set("fw_ver", connectx ? (long) ConnectxIdentity.FIRMWARE_MAJOR << Integer.SIZE : 0)
        .set("device_cap_flags", flags(adapter.model()) & FLAGS)
        .set("max_qp", DeviceLimits.of(Limit.QUEUE_PAIRS))
        .set("max_qp_wr", MAX_REQUESTS)
        .set("max_sge", entries)
        .set("max_sge_rd", entries)
        .set("max_cq", DeviceLimits.of(Limit.COMPLETION_QUEUES))
        .set("max_cqe", MAX_COMPLETIONS)
        .set("max_mr", DeviceLimits.of(Limit.MEMORY_REGIONS))
        .set("max_mw", DeviceLimits.of(Limit.MEMORY_WINDOWS))
        .set("max_pd", DeviceLimits.of(Limit.PROTECTION_DOMAINS))
        .set("max_qp_rd_atom", reads)
        .set("max_qp_init_rd_atom", reads)
        .set("max_res_rd_atom", reads * DeviceLimits.of(Limit.QUEUE_PAIRS))
        .set("atomic_cap", ATOMIC_HCA)
        .set("max_mcast_grp", groups)
        .set("max_mcast_qp_attach", members)
        .set("max_total_mcast_qp_attach", groups * members)
        .set("max_ah", ServedAdapter.MAX_ADDRESS_HANDLES)
        .set("max_srq", DeviceLimits.of(Limit.SHARED_RECEIVE_QUEUES))
        .set("max_srq_wr", MAX_REQUESTS)
        .set("max_srq_sge", entries)
        .set("max_pkeys", adapter.device().port().pkeys().size())
        .set("local_ca_ack_delay", 15)
        .set("phys_port_cnt", 1);
  }

  static StructValue extended(ServedAdapter adapter) {
    int paged = PAGED_RELIABLE | (adapter.model() == DeviceModel.RXE ? PAGED_FLUSH : 0);
    return UverbsAbi.EX_QUERY_DEVICE_RESP
        .create()
        .set("base", device(adapter))
        .set("response_length", UverbsAbi.EX_QUERY_DEVICE_RESP.size())
        .set("odp_caps.general_caps", EXPLICIT_AND_IMPLICIT)
        .set("odp_caps.per_transport_caps.rc_odp_caps", paged)
        .set("odp_caps.per_transport_caps.uc_odp_caps", PAGED_SEND)
        .set("odp_caps.per_transport_caps.ud_odp_caps", PAGED_SEND)
        .set("xrc_odp_caps", paged)
        .set("timestamp_mask", Long.MAX_VALUE)
        .set("hca_core_clock", CLOCK_KILOHERTZ)
        .set("device_cap_flags_ex", flags(adapter.model()));
  }

  static StructValue port(ServedAdapter adapter, StructValue command) {
    command.getWithin("port_num", 1, 1);
    return adapter.port();
  }
}
