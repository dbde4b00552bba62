package io.verbena.doctor;

import io.verbena.linux.KernelFiles;
import io.verbena.verbs.Device;
import io.verbena.verbs.DeviceOptions;
import io.verbena.verbs.GidEntry;
import io.verbena.verbs.IoMode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Checks this host. It sends nothing, and opens devices only on a free port of loopback. */
public final class HostChecks {
  private final Path root;

  /** {@code root} is where /proc, /sys, /etc and /usr are. */
  public HostChecks(Path root) {
    this.root = root;
  }

  public List<CheckResult> run() throws IOException {
    List<CheckResult> checks =
        new ArrayList<>(List.of(jdk(), addresses(), SocketBufferCheck.here()));
    if (!System.getProperty("os.name").equals("Linux")) {
      checks.add(
          CheckResult.warning(
              "system",
              "Off Linux, a device talks only to other Verbenas, a packet to a system call.",
              "Use Linux for `verbena run`, for speed, and to reach rxe or hardware."));
      return checks;
    }
    checks.add(VersionChecks.kernel(System.getProperty("os.version")));
    checks.add(VersionChecks.glibc());
    checks.addAll(List.of(new UdpPortCheck(root).run(), trains(), ring(), providers()));
    Optional<Path> library = libibverbs();
    if (library.isPresent()) {
      checks.add(VersionChecks.rdmaCore(library.get()));
    }
    checks.add(yama());
    return checks;
  }

  private static CheckResult jdk() {
    String finding = "Java %s on %s".formatted(Runtime.version(), System.getProperty("os.arch"));
    return HostChecks.class.getModule().isNativeAccessEnabled()
        ? CheckResult.ok("JDK", finding + ".")
        : CheckResult.warning(
            "JDK",
            finding + ", without native access.",
            "Start Java with --enable-native-access=ALL-UNNAMED.");
  }

  private static CheckResult addresses() {
    List<GidEntry> entries;
    try {
      entries = Device.usableAddresses();
    } catch (IOException _) {
      entries = List.of();
    }
    if (entries.isEmpty()) {
      return CheckResult.problem(
          "addresses", "No interface is up with an address.", "ip link set lo up, or another.");
    }
    return CheckResult.ok(
        "addresses",
        entries.stream()
            .map(entry -> entry.interfaceName() + " (path MTU " + entry.activeMtu() + ")")
            .distinct()
            .collect(Collectors.joining(", ", "Devices can open on ", ".")));
  }

  /** What a device says that it lacks, apart from the standard port. */
  private static List<String> caveatsOf(IoMode io) throws IOException {
    try (Device device = Device.open(new DeviceOptions().loopback().udpPort(0).io(io))) {
      return device.port().caveats().stream().filter(text -> !text.contains("UDP port")).toList();
    }
  }

  private static CheckResult trains() {
    try {
      List<String> caveats = caveatsOf(IoMode.EPOLL);
      return caveats.isEmpty()
          ? CheckResult.ok(
              "GSO", "The kernel sends and receives packets in trains (UDP GSO and GRO).")
          : CheckResult.warning("GSO", String.join(" ", caveats), "Use Linux 5.0 or later.");
    } catch (IOException e) {
      return CheckResult.warning(
          "GSO", "No device opens on loopback with epoll. " + e.getMessage(), "Bring lo up.");
    }
  }

  /** Nothing needs io_uring, so its absence is no warning. */
  private CheckResult ring() {
    try {
      caveatsOf(IoMode.IO_URING);
      return CheckResult.ok("io_uring", "It is available to --io io_uring.");
    } catch (IOException _) {
      boolean off = kernelSetting("io_uring_disabled").matches("[12]");
      return new CheckResult(
          "io_uring",
          CheckResult.Status.OK,
          "It is not available. Only --io io_uring needs it: epoll is the default.",
          off
              ? "sysctl -w kernel.io_uring_disabled=0"
              : "Allow io_uring_setup in the container's seccomp profile, or use a newer kernel.");
    }
  }

  private Stream<Path> libraryDirectories() {
    List<Path> directories = new ArrayList<>();
    for (String top : List.of("usr/lib", "usr/lib64", "usr/local/lib", "usr/local/lib64")) {
      directories.add(root.resolve(top));
      directories.addAll(KernelFiles.list(root.resolve(top), "*-linux-gnu"));
    }
    return directories.stream();
  }

  private Optional<Path> libibverbs() {
    return libraryDirectories()
        .map(directory -> directory.resolve("libibverbs.so.1"))
        .filter(Files::exists)
        .findFirst();
  }

  CheckResult providers() {
    Optional<Path> library = libibverbs();
    Optional<Path> provider =
        find(libraryDirectories().map(path -> path.resolve("libibverbs")), "librxe-rdmav*.so");
    String install = "Install rdma-core: ibverbs-providers on Debian, libibverbs on Fedora.";
    if (library.isEmpty() || provider.isEmpty()) {
      return CheckResult.warning(
          "providers",
          (library.isEmpty() ? "libibverbs" : "libibverbs's rxe provider")
              + " is missing, so programs under `verbena run` find no device. Java programs do not need it.",
          install);
    }
    Stream<Path> settings =
        Stream.of("etc", "usr/local/etc").map(top -> root.resolve(top + "/libibverbs.d"));
    return find(settings, "rxe.driver").isPresent()
        ? CheckResult.ok("providers", "`verbena run` has " + provider.get() + ".")
        : CheckResult.warning(
            "providers",
            "No rxe.driver tells libibverbs to load its rxe provider, which `verbena run` needs.",
            "echo 'driver rxe' > /etc/libibverbs.d/rxe.driver");
  }

  private static Optional<Path> find(Stream<Path> directories, String glob) {
    return directories.flatMap(directory -> KernelFiles.list(directory, glob).stream()).findFirst();
  }

  CheckResult yama() {
    String scope = kernelSetting("yama/ptrace_scope");
    return switch (scope) {
      case "", "0" -> CheckResult.ok("Yama", "It does not keep the daemon from programs' memory.");
      case "1" ->
          CheckResult.ok("Yama", "ptrace_scope is 1, so each program lets the daemon in itself.");
      default ->
          CheckResult.warning(
              "Yama",
              "ptrace_scope is %s, so `verbena run` has to copy through the slower /proc/PID/mem."
                  .formatted(scope),
              scope.equals("2")
                  ? "sysctl -w kernel.yama.ptrace_scope=1"
                  : "Set kernel.yama.ptrace_scope=1 in /etc/sysctl.d, and reboot.");
    };
  }

  private String kernelSetting(String name) {
    return KernelFiles.read(root.resolve("proc/sys/kernel/" + name)).orElse("");
  }
}
