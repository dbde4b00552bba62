package io.verbena.doctor;

import io.verbena.linux.KernelFiles;
import io.verbena.verbs.DeviceOptions;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Finds who holds UDP port 4791. It reads /proc, since binding the port would take it. */
final class UdpPortCheck {
  private static final String NAME = "port 4791";
  private static final String HEX_PORT = ":%04X".formatted(DeviceOptions.ROCE_V2_PORT);

  private final Path root;

  UdpPortCheck(Path root) {
    this.root = root;
  }

  CheckResult run() {
    Set<String> sockets = new HashSet<>();
    for (String table : List.of("udp", "udp6")) {
      for (String line : read(root, "proc/net/" + table).lines().toList()) {
        // The second column is the local address, and the tenth the inode.
        String[] row = line.strip().split("\\s+", -1);
        if (row.length > 9 && row[1].endsWith(HEX_PORT)) {
          sockets.add("socket:[" + row[9] + "]");
        }
      }
    }
    if (sockets.isEmpty()) {
      return CheckResult.ok(NAME, "It is free.");
    }
    List<Path> owners =
        KernelFiles.list(root.resolve("proc"), "[0-9]*").stream()
            .filter(process -> holdsAny(process, sockets))
            .toList();
    Optional<Path> other = owners.stream().filter(process -> !isDaemon(process)).findFirst();
    if (other.isPresent()) {
      return CheckResult.warning(
          NAME,
          "Process %s (%s) has it, so no other device can open on that address."
              .formatted(other.get().getFileName(), read(other.get(), "comm")),
          "If that is not the Verbena device you meant to run, end it, or use another address.");
    }
    if (!owners.isEmpty()) {
      return CheckResult.ok(
          NAME,
          "The daemon of `verbena run` has it (process %s). `verbena stop` frees it."
              .formatted(owners.getFirst().getFileName()));
    }
    return Files.exists(root.resolve("sys/module/rdma_rxe"))
        ? CheckResult.problem(
            NAME,
            "The kernel's rdma_rxe has it, on every address.",
            "Use rxe's device, or remove it: rdma link delete rxe0; modprobe -r rdma_rxe")
        : CheckResult.warning(
            NAME,
            "Another user's process, or the kernel, has it.",
            "`sudo ss -ulpn sport = :4791` names the owner. End it, or use another address.");
  }

  private static boolean isDaemon(Path process) {
    return read(process, "cmdline").contains("verbena.cli.Verbena\0daemon");
  }

  private static boolean holdsAny(Path process, Set<String> sockets) {
    for (Path descriptor : KernelFiles.list(process.resolve("fd"), "*")) {
      try {
        if (sockets.contains(Files.readSymbolicLink(descriptor).toString())) {
          return true;
        }
      } catch (IOException _) {
        // It was closed meanwhile.
      }
    }
    return false;
  }

  private static String read(Path directory, String name) {
    return KernelFiles.read(directory.resolve(name)).orElse("");
  }
}
