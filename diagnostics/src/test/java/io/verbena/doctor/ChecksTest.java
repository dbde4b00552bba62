package io.verbena.doctor;

import static org.assertj.core.api.Assertions.assertThat;

import io.verbena.doctor.CheckResult.Status;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Hosts that this one is not, made of files. */
class ChecksTest {
  private static final String UDP =
      """
        sl  local_address rem_address   st tx_queue rx_queue tr tm->when retrnsmt   uid  timeout inode
         7: 00000000:12B7 00000000:0000 07 00000000:00000000 00:00000000 00000000     0        0 4242 2
      """;

  @TempDir private Path root;

  private Path file(String name, String text) throws IOException {
    Files.createDirectories(root.resolve(name).getParent());
    return Files.writeString(root.resolve(name), text);
  }

  private static void assertFinds(CheckResult check, Status status, String finding, String fix) {
    assertThat(check.status()).isEqualTo(status);
    assertThat(check.finding()).contains(finding);
    assertThat(check.fix()).contains(fix);
  }

  @Test
  void theOwnerOfThePortIsNamed() throws IOException {
    UdpPortCheck port = new UdpPortCheck(root);
    assertFinds(port.run(), Status.OK, "free", "");
    file("proc/net/udp", UDP);
    assertFinds(port.run(), Status.WARNING, "Another user's", "ss -ulpn");
    file("sys/module/rdma_rxe/refcnt", "1");
    assertFinds(port.run(), Status.PROBLEM, "rdma_rxe", "modprobe -r");
    Path descriptors = Files.createDirectory(file("proc/77/comm", "socat\n").resolveSibling("fd"));
    Files.createSymbolicLink(descriptors.resolve("3"), Path.of("socket:[4242]"));
    assertFinds(port.run(), Status.WARNING, "Process 77 (socat)", "end it");
    file("proc/77/cmdline", "java\0io.verbena.cli.Verbena\0daemon\0");
    assertFinds(port.run(), Status.OK, "The daemon", "");
  }

  @Test
  void eachMissingPartOfRdmaCoreIsNamed() throws IOException {
    HostChecks host = new HostChecks(root);
    assertFinds(host.providers(), Status.WARNING, "libibverbs is missing", "ibverbs-providers");
    file("usr/lib/aarch64-linux-gnu/libibverbs.so.1", "");
    assertFinds(host.providers(), Status.WARNING, "rxe provider is missing", "ibverbs-providers");
    file("usr/lib/aarch64-linux-gnu/libibverbs/librxe-rdmav57.so", "");
    assertFinds(host.providers(), Status.WARNING, "No rxe.driver", "driver rxe");
    file("etc/libibverbs.d/rxe.driver", "driver rxe");
    assertFinds(host.providers(), Status.OK, "librxe-rdmav57.so", "");
  }

  @ParameterizedTest
  @CsvSource({
    "3.10.0-1160.el7.x86_64, WARNING, Linux 4.15 or later",
    "4.9.337, WARNING, Linux 4.15 or later",
    "4.15, OK, ''",
    "4.18.0-553.el8_10.aarch64, OK, ''",
    "10.0.1+, OK, ''"
  })
  void theKernelIsJudgedByItsLeadingNumbers(String release, Status status, String fix) {
    assertFinds(VersionChecks.kernel(release), status, release, fix);
  }

  @Test
  void anOldGlibcAndAnotherCLibraryAreNamed() {
    assertFinds(VersionChecks.glibc(Optional.of("2.28")), Status.OK, "2.28", "");
    assertFinds(VersionChecks.glibc(Optional.of("2.9")), Status.WARNING, "2.9", "glibc 2.28");
    assertFinds(VersionChecks.glibc(Optional.empty()), Status.WARNING, "not glibc", "glibc 2.28");
  }

  @ParameterizedTest
  @CsvSource({
    "libibverbs.so.1.14.39.0, OK, It is 39.0, ''",
    "libibverbs.so.1.14.38.1, WARNING, UD queue pairs, rdma-core 39 or later",
    "libibverbs.so.1.0.0, WARNING, UD queue pairs, rdma-core 39 or later",
    "renamed.so, WARNING, unknown, 39 or later"
  })
  void rdmaCoresVersionIsInItsLibrarysName(String name, Status status, String finding, String fix)
      throws IOException {
    Path link = Files.createSymbolicLink(root.resolve("libibverbs.so.1"), file(name, ""));
    assertFinds(VersionChecks.rdmaCore(link), status, finding, fix);
  }

  @Test
  void theManualStatesTheLeastVersionsThatAreChecked() {
    assertThat(Path.of("../docs/install.md"))
        .content()
        .contains(
            "| Linux | " + VersionChecks.LEAST_KERNEL + " |",
            "| glibc | " + VersionChecks.LEAST_GLIBC + " |",
            "| rdma-core | " + VersionChecks.LEAST_RDMA_CORE + " |");
  }

  @ParameterizedTest
  @CsvSource({"0, OK, ''", "1, OK, ''", "2, WARNING, sysctl -w", "3, WARNING, reboot"})
  void yamaMattersFromScope2(String scope, Status status, String fix) throws IOException {
    file("proc/sys/kernel/yama/ptrace_scope", scope + "\n");
    assertFinds(new HostChecks(root).yama(), status, "", fix);
  }

  @Test
  void theUsualBufferLimitIsTooLow() {
    assertFinds(
        SocketBufferCheck.judge("buffers", "A socket", 212_992, ""),
        Status.WARNING,
        "208 KiB",
        "net.core.rmem_max=4194304 net.core.wmem_max=4194304");
  }

  @Test
  void aLongRoundTripNeedsALongerAckTimeout() {
    Duration trip = Duration.ofMillis(100);
    assertFinds(PathChecks.roundTrip(trip, trip), Status.WARNING, "100.000 ms", "timeout to 17");
  }
}
