package io.verbena.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The commands, on what real cards printed. */
class RealNicOutputTest {
  private static final Path DATA = Path.of(System.getProperty("verbena.root"), "../shared/data");
  private static final Path STATISTICS = DATA.resolve("mlx5/ethtool-S-mlx5_core.txt");
  private static final Path SYSFS = DATA.resolve("mlx5/sysfs-mlx5.tsv");
  private static final Path QUERY = DATA.resolve("mlx5/mstconfig-e-q-connectx4lx.txt");
  private static final Path SFP = DATA.resolve("eeprom/sfp-finisar-MUP0WB0.bin");

  @TempDir Path directory;

  @BeforeEach
  void needData() {
    assumeTrue(Files.isDirectory(DATA), "there is no " + DATA);
  }

  private static Outcome nic(Object... arguments) {
    return Outcome.of(
        Stream.of(arguments).map(Object::toString).collect(Collectors.joining(" ", "nic ", "")));
  }

  private static List<String> found(Outcome outcome, String regex) {
    return Pattern.compile(regex)
        .matcher(outcome.out())
        .results()
        .map(match -> match.group(1))
        .toList();
  }

  private Path edited(Path file, String regex, String replacement) throws IOException {
    return Files.writeString(
        directory.resolve(file.getFileName()),
        Files.readString(file).replaceFirst(regex, replacement));
  }

  @Test
  void everyCounterIsReadAndOnlyTheBadOnesAreTrouble() {
    String trouble = "\"name\":\"([^\"]+)\",[^{}]*\"trouble\":\\{";

    assertThat(found(nic("counters", STATISTICS, "--json"), "\"name\":\"(\\w+)")).hasSize(751);
    assertThat(found(nic("counters", STATISTICS, "--json"), trouble))
        .containsExactly("tx_pci_signal_integrity");
    assertThat(nic("counters", STATISTICS).out())
        .contains("rx_65_to_127_bytes_phy", "rx_64_bytes_phy")
        .doesNotContain("rx0_");
    assertThat(found(nic("counters", SYSFS, "--json"), trouble.replace("([", "port1/([")))
        .containsExactly(
            "duplicate_request",
            "local_ack_timeout_err",
            "out_of_sequence",
            "packet_seq_err",
            "req_cqe_error",
            "resp_cqe_error",
            "roce_adp_retrans",
            "roce_adp_retrans_to");
  }

  @Test
  void everySettingIsReadAndThoseThatMstconfigStarredAreChanged() throws IOException {
    long rows =
        Files.readAllLines(QUERY).stream()
            .dropWhile(line -> !line.startsWith("Configurations:"))
            .skip(1)
            .filter(line -> !line.isBlank())
            .count();

    assertThat(found(nic("config", QUERY, "--json"), "\"name\":\"(\\w+)")).hasSize((int) rows);
    assertThat(nic("config", QUERY, "--changed", "--json").out())
        .contains(
            "{\"name\":\"LEGACY_BOOT_PROTOCOL\",\"value\":\"NONE(0)\",\"number\":0,\"current\":\"PXE(1)\",\"default_value\":\"PXE(1)\",\"read_only\":false,");
    assertThat(found(nic("config", QUERY, "--changed", "--json"), "\"name\":\"(\\w+)"))
        .containsExactly("ROCE_CONTROL", "LEGACY_BOOT_PROTOCOL");
  }

  @Test
  @Tag("outside")
  void aChangeIsCheckedAgainstWhatTheCardListed() {
    assertThat(nic("config", QUERY, "--want", "cqe_compression=aggressive").out())
        .contains("mstconfig -d 19:00.0 set CQE_COMPRESSION=1");
    Outcome lacking = nic("config", QUERY, "--want", "log_tx_psn_window=7", "--json");
    assertThat(lacking.out())
        .contains("\"verdict\":\"refused\"", "tx_psn_win_supported", "\"command\":null");
    assertThat(lacking.status()).isEqualTo(3);
  }

  @Test
  void aSnapshotAnswersAsItsFilesAndShowsJustWhatChanged() throws IOException {
    Path baseline = directory.resolve("baseline.json");
    assertThat(nic("snapshot", STATISTICS, SYSFS, QUERY, SFP, "-o", baseline).status()).isZero();

    assertThat(nic("cable", baseline)).isEqualTo(nic("cable", SFP));
    assertThat(nic("cable", baseline, "--json").json())
        .containsEntry("vendor", "FINISAR CORP.")
        .containsEntry("temperature_c", "10.1015625")
        .containsEntry("voltage_v", "3.3162");
    assertThat(nic("list", baseline).out())
        .containsPattern(
            "15b3:1016 +ConnectX-4 Lx VF +mlx5_0 +- +14.28.2006 +InfiniBand +up +25 Gbit/s");
    assertThat(nic("diff", baseline, STATISTICS, SYSFS, QUERY, SFP).status()).isZero();
    Outcome drift =
        nic(
            "diff",
            baseline,
            "--json",
            edited(
                STATISTICS,
                "rx_packets: 8(?s)(.*)rx_crc_errors_phy: 0",
                "rx_packets: 9$1rx_crc_errors_phy: 2"),
            edited(SYSFS, "14.28.2006", "14.32.1010"),
            edited(QUERY, "(NUM_PF_MSIX +63 +)63 +63", "$1 31 31"),
            DATA.resolve("eeprom/sfp-finisar-MUQ1BZB.bin"));
    assertThat(found(drift, "\"name\":\"([^\"]+)"))
        .containsExactly(
            "card.firmware", "cable.serial", "config.NUM_PF_MSIX", "counters.rx_crc_errors_phy");
    assertThat(drift.status()).isEqualTo(3);
  }

  @ParameterizedTest
  @CsvSource({
    "counters, ethtool-S-mlx5_core.txt",
    "config, mstconfig-e-q-connectx4lx.txt",
    "link, sysfs-mlx5.tsv",
    "caps, hca-cap-qos-raw-and-decoded.txt"
  })
  void pastedOutputReadsAsCleanOutput(String command, String name) throws IOException {
    Path clean = DATA.resolve("mlx5").resolve(name);
    String pasted = "\n[root@db1 ~]# cat saved.txt\n" + Files.readString(clean) + "\nroot@db1:~# ";

    assertThat(
            nic(
                command,
                Files.writeString(directory.resolve(name), pasted.replace("\n", "\r\n\r\n")),
                "--json"))
        .isEqualTo(nic(command, clean, "--json"));
  }
}
