package io.verbena.connectx.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import io.verbena.connectx.config.NvChangePlan.Verdict;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** With the installed mstflint's database. */
@Tag("outside")
class PlanTest {
  private static NvDatabase database;

  @BeforeAll
  static void open() throws IOException {
    database = NvDatabase.installed();
  }

  /** Lines of a query, and TLVs as a type and data words, with semicolons between. */
  private static NvConfiguration card(String items) throws IOException {
    return NvConfiguration.parse(
        Stream.of(items.split(";", -1))
            .map(item -> item.matches("\\d.*") ? tlv(item.split(" ", -1)) : item)
            .collect(Collectors.joining("\n")),
        () -> database);
  }

  private static String tlv(String[] words) {
    List<String> padded =
        Stream.of(words).map(word -> "0x%08x".formatted(HexFormat.fromHexDigits(word))).toList();
    return "0x%08x %s 0x00000000 %s"
        .formatted(
            4 * words.length - 4,
            padded.getFirst(),
            String.join(" ", padded.subList(1, words.length)));
  }

  private static NvChangePlan plan(String items, String wanted) throws IOException {
    return NvChangePlan.of(List.of(wanted.split(" ", -1)), card(items), database, "03:00.0");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      10b 20000                  | log_tx_psn_window=7         | OK      | tx_psn_win_supported == 1 holds
      10b fffdffff               | LOG_TX_PSN_WINDOW=7         | REFUSED | tx_psn_win_supported is 0
      10a 0 0                    | LOG_TX_PSN_WINDOW=7         | UNKNOWN | needs the CAP field nv_sw_offload_cap.tx_psn_win_supported
      LOG_TX_PSN_WINDOW 0        | LOG_TX_PSN_WINDOW=0x3f      | OK      | The card lists it
      UCTX_EN True(1)            | LOG_TX_PSN_WINDOW=7         | REFUSED | does not list it
      RO UCTX_EN True(1)         | UCTX_EN=false               | REFUSED | read-only
      10a 0 0;10b 80000000       | IP_OVER_VXLAN_PORT=4789     | REFUSED | but IP_OVER_VXLAN_EN is 0
      10a 0 0;10b 80000000       | IP_OVER_VXLAN_PORT=4789 IP_OVER_VXLAN_EN=1 | OK | IP_OVER_VXLAN_EN != 0 holds
      IP_OVER_VXLAN_EN False(0)  | IP_OVER_VXLAN_PORT=4789 IP_OVER_VXLAN_EN=1 | UNKNOWN | ip_over_vxlan_supported
      10b 2000000                | PCI_ATOMIC_MODE=2           | REFUSED | pci_atomics_enabled_ext_atomics_disabled is 0
      114 0 0;115 20000000       | HPCC_INT_NP_RTT_DSCP=26     | REFUSED | HPCC_INT_NP_RTT_DSCP_EN is 0
      115 80000000               | HPCC_INT_NP_RTT_DATA_MODE=1 | REFUSED | most_congested is 0
      115 40000000               | HPCC_INT_NP_RTT_DATA_MODE=1 | OK      | withdrawn
      118 80000000               | ZERO_TOUCH_TUNING_ENABLE=1  | OK      | ztt_supported == 1 holds
      11a 80000000               | ROCE_CC_LEGACY_DCQCN=True   | OK      | has been reused
      119 80000000               | USER_PROGRAMMABLE_CC=1      | REFUSED | ROCE_CC_LEGACY_DCQCN is 1
      PER_PF_NUM_SF False(0);PF_TOTAL_SF 0 | PF_TOTAL_SF=8     | REFUSED | but PER_PF_NUM_SF is 0
      PHY_RATE_MASK_OVERRIDE_P1 True(1);PHY_RATE_MASK_OVERRIDE_P2 False(0) | PHY_RATE_MASK_P2=1 | REFUSED | OVERRIDE_P2 is 0
      NUM_OF_VL_P1 _4_VLs(3);1010193 0 | NUM_OF_VL_P1=_1_VL    | OK      | ''
      """)
  void aWishIsJudgedByItsCapBitsAndGates(
      String items, String wanted, Verdict verdict, String reason) throws IOException {
    NvChangePlan plan = plan(items, wanted);

    assertThat(String.join(" ", plan.changes().getFirst().reasons())).contains(reason);
    assertThat(plan.changes().getFirst().verdict()).isEqualTo(verdict);
    assertThat(plan.command().isEmpty()).isEqualTo(verdict == Verdict.REFUSED);
  }

  @Test
  void theCommandUsesMstconfigsNamesAndIsSafeInAShell() throws IOException {
    List<String> wanted =
        List.of(
            "nv_sw_offload_conf.log_tx_psn_win=7",
            "link_type_p2=eth",
            "HOST_CHAINING_DESCRIPTORS[0..3]=9");

    assertThat(NvChangePlan.of(wanted, card("10b 20000"), database, "x';y").command())
        .contains(
            "mstconfig -d 'x'\\'';y' set LOG_TX_PSN_WINDOW=7 LINK_TYPE_P2=2 'HOST_CHAINING_DESCRIPTORS[0..3]=9'");
  }

  @ParameterizedTest
  @CsvSource({
    "LOG_TX_PSN_WINDOW=64, Use 0 to 63",
    "CQE_COMPRESSION=2, 'Use BALANCED(0), AGGRESSIVE(1)'",
    "psn=1, It has LOG_TX_PSN_WINDOW",
    "LINK_TYPE=ETH, LINK_TYPE_P1",
    "UCTX_EN_P1=1, knows no setting",
    "UCTX_EN, NAME=VALUE",
    "UCTX_EN[1]=1, not an array",
    "HOST_CHAINING_DESCRIPTORS[8]=1, to [7]",
    "nv_sw_offload_cap.uctx_supported=1, no name by which to set",
    "UCTX_EN=1 uctx_en=0, twice"
  })
  void aBadWishIsRefusedWithItsFix(String wanted, String fix) {
    assertThatIOException().isThrownBy(() -> plan("10b 0", wanted)).withMessageContaining(fix);
  }

  @Test
  void reusedAndUnknownBitsGetWarnings() throws IOException {
    NvConfiguration old = card("119 80010006 0 0 0;10b 1;777 0;10a 0");

    assertThat(old.find("ROCE_CC_LEGACY_DCQCN").map(NvSetting::value)).contains("True(1)");
    assertThat(old.find("LOG_TX_PSN_WINDOW")).isEmpty();
    assertThat(String.join("\n", old.warnings()))
        .hasLineCount(4)
        .contains(
            "0x80010006) have been reused",
            "does not name, first at 0x0.0",
            "0x00000777 is unknown",
            "4 of its 8 bytes");
  }

  @Test
  void aFileIdIsAVersionAndADate() throws IOException {
    assertThat(card("10f 0 7 20220817 12305900").fileIds())
        .containsExactly("vendor file, version 7, of 2022-08-17 12:30:59 UTC");
  }

  @Test
  void badTlvsAndDatabasesAreRefused(@TempDir Path directory) throws IOException {
    Path other = Files.writeString(directory.resolve("other"), "not a database");

    assertThatIOException()
        .isThrownBy(
            () ->
                NvConfiguration.parse(
                    "0x00000008 0x0000010a 0x00000000 0x00000001", () -> database))
        .withMessageContaining("it has 16 bytes, and needs 20");
    assertThatIOException()
        .isThrownBy(
            () -> NvConfiguration.parse("0x00000004 0x0000010b 0x00000000 0x001", () -> database))
        .withMessageContaining("'0x001' is not");
    assertThatIOException()
        .isThrownBy(() -> NvDatabase.open(other))
        .withMessageContaining("not a database");
    assertThatIOException()
        .isThrownBy(() -> NvDatabase.open(directory.resolve("none")))
        .withMessageContaining("unable to open");
  }

  @Test
  void everyRuleOfTheDatabaseIsUnderstood() {
    assertThat(
            database.tlvs().values().stream()
                .flatMap(List::stream)
                .flatMap(
                    parameter ->
                        Stream.of("dependency", "rule", "min_val", "max_val")
                            .map(parameter::column))
                .filter(rule -> !rule.isEmpty() && !rule.equals("ignore_dependency")))
        .hasSizeGreaterThan(300)
        .allSatisfy(rule -> assertThat(NvRuleEvaluator.evaluate(rule, _ -> 1)).as(rule).isNotNaN());
  }
}
