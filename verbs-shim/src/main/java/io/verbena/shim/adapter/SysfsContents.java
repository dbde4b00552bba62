package io.verbena.shim.adapter;

import io.verbena.linux.StructValue;
import io.verbena.mad.PortCounter;
import io.verbena.verbs.Counter;
import io.verbena.verbs.Gid;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** What the kernel would have in /sys and /dev/infiniband. */
public final class SysfsContents {
  /** Takes files. */
  public interface Listing {
    /** A path that ends with a slash is a directory's. */
    void put(String path, String line);

    default void add(String directory, Object... namesAndLines) {
      for (int at = 0; at < namesAndLines.length; at += 2) {
        put(directory + namesAndLines[at], namesAndLines[at + 1].toString());
      }
    }
  }

  static final String DEVICE = "sys/class/infiniband/" + ServedAdapter.NAME + "/";
  static final String PORT = DEVICE + "ports/1/";

  /** The names that rxe has for the same things. */
  private static final Map<String, Counter> RXE_COUNTERS =
      Map.of(
          "sent_pkts", Counter.PACKETS_SENT,
          "rcvd_pkts", Counter.PACKETS_RECEIVED,
          "duplicate_request", Counter.DUPLICATE_REQUESTS,
          "out_of_seq_request", Counter.SEQUENCE_NAKS_SENT,
          "rcvd_seq_err", Counter.SEQUENCE_NAKS_RECEIVED,
          "send_rnr_err", Counter.RNR_NAKS_SENT,
          "rcvd_rnr_err", Counter.RNR_NAKS_RECEIVED,
          "completer_retry_err", Counter.ACK_TIMEOUTS,
          "send_err", Counter.SEND_ERRORS);

  private static final List<String> STATES = List.of("NOP", "DOWN", "INIT", "ARMED", "ACTIVE");
  private static final List<String> PHYSICAL_STATES =
      List.of("<unknown>", "Sleep", "Polling", "Disabled", "PortConfigurationTraining", "LinkUp");

  private SysfsContents() {}

  /** Lists an adapter's files as they are now. */
  public static void describe(ServedAdapter adapter, Listing files) {
    files.add("dev/infiniband/", "uverbs0", "", "rdma_cm", "");
    files.add("sys/class/infiniband_verbs/", "abi_version", 6);
    files.add(
        "sys/class/infiniband_verbs/uverbs0/",
        "abi_version",
        2,
        "dev",
        "231:192",
        "ibdev",
        ServedAdapter.NAME);
    files.add("sys/class/misc/rdma_cm/", "abi_version", 4, "dev", "10:58");
    String guid = guid(adapter.link().guid());
    files.add(DEVICE, "node_type", "1: CA", "node_guid", guid, "sys_image_guid", guid);
    files.add(DEVICE, "fw_ver", "0.0.0");
    describePort(adapter, files);
    for (Counter counter : Counter.values()) {
      files.add(
          PORT + "hw_counters/", counter.name().toLowerCase(Locale.ROOT), adapter.counter(counter));
    }
    RXE_COUNTERS.forEach(
        (name, counter) -> files.add(PORT + "hw_counters/", name, adapter.counter(counter)));
    for (PortCounter counter : PortCounter.values()) {
      files.add(PORT + "counters/", fileOf(counter), adapter.link().counter(counter));
    }
    adapter.link().describeIn(files);
  }

  private static String fileOf(PortCounter counter) {
    return switch (counter) {
      case LINK_DOWNED -> "link_downed";
      case EXCESSIVE_BUFFER_OVERRUNS -> "excessive_buffer_overrun_errors";
      case VL15_DROPPED -> "VL15_dropped";
      case XMIT_PKTS -> "port_xmit_packets";
      case RCV_PKTS -> "port_rcv_packets";
      default -> "port_" + counter.name().toLowerCase(Locale.ROOT);
    };
  }

  private static String guid(long guid) {
    return new Gid(0, guid).toString().substring(20);
  }

  private static void describePort(ServedAdapter adapter, Listing files) {
    StructValue port = adapter.port();
    files.add(PORT, "state", numbered(STATES, port.getInt("state")));
    files.add(PORT, "phys_state", numbered(PHYSICAL_STATES, port.getInt("phys_state")));
    files.add(PORT, "lid", hex(port.get("lid"), 1), "lid_mask_count", port.get("lmc"));
    files.add(PORT, "sm_lid", hex(port.get("sm_lid"), 1), "sm_sl", port.get("sm_sl"));
    files.add(PORT, "cap_mask", hex(port.get("port_cap_flags"), 8));
    List<Integer> pkeys = adapter.device().port().pkeys();
    for (int index = 0; index < pkeys.size(); index++) {
      files.add(PORT, "pkeys/" + index, hex(pkeys.get(index), 4));
    }
    List<Gid> gids = adapter.link().gids();
    for (int index = 0; index < port.get("gid_tbl_len"); index++) {
      files.add(PORT, "gids/" + index, index < gids.size() ? gids.get(index) : new Gid(0, 0));
    }
  }

  private static String numbered(List<String> names, int number) {
    return number + ": " + names.get(number);
  }

  private static String hex(long value, int leastDigits) {
    String digits = Long.toHexString(value);
    return "0x" + "0".repeat(Math.max(0, leastDigits - digits.length())) + digits;
  }
}
