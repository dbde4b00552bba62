package io.verbena.shim.adapter;

import io.verbena.shim.os.Libc;
import io.verbena.verbs.Counter;
import io.verbena.verbs.Gid;
import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.function.ToLongFunction;
import java.util.stream.Stream;

/** A private directory with the files that the kernel would have in /sys and /dev/infiniband. */
public final class Sysfs {
  private static final String DEVICE = "sys/class/infiniband/" + Adapter.NAME + "/";
  private static final String PORT = DEVICE + "ports/1/";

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

  private final Path root;
  private final Map<String, Long> written = new HashMap<>();

  /** Makes the directory, and removes any that a daemon which was killed left behind. */
  public Sysfs(Attachment attachment) throws IOException {
    Path memory = Path.of("/dev/shm");
    Path parent = Files.isWritable(memory) ? memory : Path.of(System.getProperty("java.io.tmpdir"));
    String prefix =
        "verbena-%d-%s-"
            .formatted(Libc.user(), Files.getAttribute(Path.of("/proc/self/ns/net"), "unix:ino"));
    try (DirectoryStream<Path> stale = Files.newDirectoryStream(parent, prefix + "*")) {
      for (Path directory : stale) {
        delete(directory);
      }
    }
    root = Files.createTempDirectory(parent, prefix);
    describeNodes();
    describeDevice(attachment);
    describePort(attachment);
  }

  /** Others can write to its parent, so a directory that was removed may be theirs by now. */
  private static boolean isOurs(Path directory) throws IOException {
    try {
      return Files.getAttribute(directory, "unix:uid", LinkOption.NOFOLLOW_LINKS)
          .equals(Libc.user());
    } catch (NoSuchFileException _) {
      return false;
    }
  }

  public Path root() {
    return root;
  }

  private void describeNodes() throws IOException {
    Files.createFile(Files.createDirectories(root.resolve("dev/infiniband")).resolve("uverbs0"));
    Files.createFile(root.resolve("dev/infiniband/rdma_cm"));
    write(
        "sys/class/infiniband_verbs/",
        "abi_version",
        "6",
        "uverbs0/abi_version",
        "2",
        "uverbs0/dev",
        "231:192",
        "uverbs0/ibdev",
        Adapter.NAME);
    write("sys/class/misc/rdma_cm/", "abi_version", "4", "dev", "10:58");
  }

  private void describeDevice(Attachment attachment) throws IOException {
    String guid = new Gid(0, attachment.guid()).toString().substring(20);
    write(DEVICE, "node_type", "1: CA", "node_guid", guid, "sys_image_guid", guid);
    write(DEVICE, "node_desc", "Verbena", "fw_ver", "0.0.0", "parent", attachment.name());
    Files.createDirectories(root.resolve(DEVICE + "device/net").resolve(attachment.name()));
  }

  private void describePort(Attachment attachment) throws IOException {
    write(PORT, "state", "4: ACTIVE", "phys_state", "5: LinkUp", "link_layer", "Ethernet");
    write(PORT, "lid", "0x0", "lid_mask_count", "0", "sm_lid", "0x0", "sm_sl", "0");
    write(PORT, "rate", "10 Gb/sec (1X QDR)", "cap_mask", "0x00010000", "pkeys/0", "0xffff");
    List<Gid> gids = new GidTable(attachment).gids();
    for (int index = 0; index < gids.size(); index++) {
      write(PORT, "gids/" + index, gids.get(index).toString());
      write(PORT + "gid_attrs/", "types/" + index, "RoCE v2", "ndevs/" + index, attachment.name());
    }
    write(
        PORT,
        "gids/" + gids.size(),
        new Gid(0, 0).toString(),
        "gid_attrs/types/" + gids.size(),
        "IB/RoCE v1");
    refreshCounters(_ -> 0);
  }

  private void write(String directory, String... namesAndLines) throws IOException {
    for (int at = 0; at < namesAndLines.length; at += 2) {
      Path file = root.resolve(directory + namesAndLines[at]);
      Files.createDirectories(file.getParent());
      // Not truncated, or a reader could find it empty. A counter never gets shorter.
      Files.writeString(
          file, namesAndLines[at + 1] + "\n", StandardOpenOption.CREATE, StandardOpenOption.WRITE);
    }
  }

  /** Rewrites the counters that have changed. */
  public void refreshCounters(ToLongFunction<Counter> counters) throws IOException {
    if (!isOurs(root)) {
      return;
    }
    for (Counter counter : Counter.values()) {
      refresh(
          "hw_counters/" + counter.name().toLowerCase(Locale.ROOT), counters.applyAsLong(counter));
    }
    for (Map.Entry<String, Counter> alias : RXE_COUNTERS.entrySet()) {
      refresh("hw_counters/" + alias.getKey(), counters.applyAsLong(alias.getValue()));
    }
    refresh("counters/port_xmit_packets", counters.applyAsLong(Counter.PACKETS_SENT));
    refresh("counters/port_rcv_packets", counters.applyAsLong(Counter.PACKETS_RECEIVED));
    refresh("counters/port_xmit_data", counters.applyAsLong(Counter.BYTES_SENT) / 4);
    refresh("counters/port_rcv_data", counters.applyAsLong(Counter.BYTES_RECEIVED) / 4);
  }

  private void refresh(String name, long value) throws IOException {
    if (!Objects.equals(written.put(name, value), value)) {
      write(PORT, name, Long.toString(value));
    }
  }

  public void close() throws IOException {
    delete(root);
  }

  private static void delete(Path directory) throws IOException {
    if (!isOurs(directory)) {
      return;
    }
    try (Stream<Path> files = Files.walk(directory)) {
      for (Path file : files.toList().reversed()) {
        Files.deleteIfExists(file);
      }
    }
  }
}
