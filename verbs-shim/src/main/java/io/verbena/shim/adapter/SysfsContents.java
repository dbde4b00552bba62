package io.verbena.shim.adapter;

import io.verbena.linux.StructValue;
import io.verbena.mad.PortCounter;
import io.verbena.nic.prm.Mlx5Counters;
import io.verbena.verbs.Counter;
import io.verbena.verbs.Gid;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** What the kernel would have in /sys and /dev/infiniband. */
public final class SysfsContents {
  /** Takes files. */
  public interface Listing {
    /** A path that ends with a slash is a directory's, and one with an at sign a link's. */
    void put(String path, String line);

    default void add(String directory, Object... namesAndLines) {
      for (int at = 0; at < namesAndLines.length; at += 2) {
        put(directory + namesAndLines[at], namesAndLines[at + 1].toString());
      }
    }
  }

  static final String PORT = "ports/1/";

  private static final int FIRST_UVERBS_MINOR = 192;

  /** The names that rxe has for the same things. */
  private static final Map<Counter, String> RXE_COUNTERS =
      Map.of(
          Counter.PACKETS_SENT, "sent_pkts",
          Counter.PACKETS_RECEIVED, "rcvd_pkts",
          Counter.DUPLICATE_REQUESTS, "duplicate_request",
          Counter.SEQUENCE_NAKS_SENT, "out_of_seq_request",
          Counter.SEQUENCE_NAKS_RECEIVED, "rcvd_seq_err",
          Counter.RNR_NAKS_SENT, "send_rnr_err",
          Counter.RNR_NAKS_RECEIVED, "rcvd_rnr_err",
          Counter.ACK_TIMEOUTS, "completer_retry_err",
          Counter.SEND_ERRORS, "send_err");

  private static final List<String> STATES = List.of("NOP", "DOWN", "INIT", "ARMED", "ACTIVE");
  private static final List<String> PHYSICAL_STATES =
      List.of("<unknown>", "Sleep", "Polling", "Disabled", "PortConfigurationTraining", "LinkUp");

  private SysfsContents() {}

  static String directoryOf(String device) {
    return "sys/class/infiniband/" + device + "/";
  }

  /** Lists the files of some programs' devices as they are now. */
  public static void describe(DeviceList devices, Listing files) {
    files.add("dev/infiniband/", "rdma_cm", "");
    files.add("sys/class/infiniband_verbs/", "abi_version", 6);
    files.add("sys/class/misc/rdma_cm/", "abi_version", 4, "dev", "10:58");
    for (int index = 0; index < devices.adapters().size(); index++) {
      String name = devices.nameOf(index);
      describe(devices.get(index), name, files);
      files.add("dev/infiniband/", "uverbs" + index, "");
      files.add(
          "sys/class/infiniband_verbs/uverbs" + index + "/",
          "abi_version",
          devices.model().abiVersion(),
          "dev",
          "231:" + (FIRST_UVERBS_MINOR + index),
          "ibdev",
          name);
    }
  }

  private static void describe(ServedAdapter adapter, String name, Listing files) {
    boolean connectx = adapter.model() == DeviceModel.CONNECTX;
    if (connectx) {
      ConnectxIdentity.describeFunction(name, files);
    }
    String guid = guid(adapter.link().guid());
    String port = directoryOf(name) + PORT;
    files.add(
        directoryOf(name),
        "node_type",
        "1: CA",
        "node_guid",
        guid,
        "sys_image_guid",
        guid,
        "fw_ver",
        adapter.model().firmwareVersion());
    describePort(adapter, (path, line) -> files.put(port + path, line));
    for (Counter counter : Counter.values()) {
      files.add(
          port + "hw_counters/", counter.name().toLowerCase(Locale.ROOT), adapter.counter(counter));
    }
    (connectx ? Mlx5Counters.FILES : RXE_COUNTERS)
        .forEach(
            (counter, file) -> files.add(port + "hw_counters/", file, adapter.counter(counter)));
    for (PortCounter counter : PortCounter.values()) {
      files.add(port + "counters/", fileOf(counter), adapter.link().counter(counter));
    }
    adapter.link().describeIn(files, name);
    if (connectx) {
      ConnectxIdentity.describeCard(directoryOf(name), files);
    }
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
    files.add("", "state", numbered(STATES, port.getInt("state")));
    files.add("", "phys_state", numbered(PHYSICAL_STATES, port.getInt("phys_state")));
    files.add("", "lid", hex(port.get("lid"), 1), "lid_mask_count", port.get("lmc"));
    files.add("", "sm_lid", hex(port.get("sm_lid"), 1), "sm_sl", port.get("sm_sl"));
    files.add("", "cap_mask", hex(port.get("port_cap_flags"), 8));
    List<Integer> pkeys = adapter.device().port().pkeys();
    for (int index = 0; index < pkeys.size(); index++) {
      files.add("", "pkeys/" + index, hex(pkeys.get(index), 4));
    }
    List<Gid> gids = adapter.link().gids();
    for (int index = 0; index < port.get("gid_tbl_len"); index++) {
      files.add("", "gids/" + index, index < gids.size() ? gids.get(index) : new Gid(0, 0));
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
