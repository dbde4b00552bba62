package io.verbena.connectx.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;
import static org.assertj.core.api.Assertions.tuple;

import java.io.IOException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What needs no mstflint. */
class QueryTest {
  private static NvConfiguration parse(String text) throws IOException {
    return NvConfiguration.parse(
        text,
        () -> {
          throw new IOException("Install mstflint.");
        });
  }

  @Test
  void aQueryIsReadWithoutTheDatabaseAndRawTlvsAreNot() throws IOException {
    NvConfiguration card =
        parse(
            """
        DB_ONE $ mlxconfig -d /dev/mst/mt4119_pciconf0 q
        Device:         /dev/mst/mt4119_pciconf0
        Configurations:          Next Boot
                 SRIOV_EN        True(1)
        RO       NUM_OF_VFS      0x10
        """);

    assertThat(card.device()).contains("/dev/mst/mt4119_pciconf0");
    assertThat(card.settings())
        .extracting(
            NvSetting::name,
            setting -> setting.number().orElseThrow().intValue(),
            NvSetting::readOnly)
        .containsExactly(tuple("SRIOV_EN", 1, false), tuple("NUM_OF_VFS", 16, true));
    assertThat(card.warnings()).singleElement().asString().endsWith("Install mstflint.");
    assertThatIOException()
        .isThrownBy(() -> parse("MLNX_RAW_TLV_FILE"))
        .withMessage("Install mstflint.");
  }

  @Test
  void labelsThatTouchAreToldApart() throws IOException {
    NvSetting setting = parse("* LINK_TYPE_P1  IB(1)IB(1)ETH(2)").settings().getFirst();

    assertThat(setting.value()).isEqualTo("ETH(2)");
    assertThat(setting.isPending()).isTrue();
  }

  @ParameterizedTest
  @CsvSource({
    "Configurations: Default Current Next Boot;NUM_OF_VFS 8 8, 'has 2 values, and should have 3'",
    "Configurations: Next Boot;Configurations: Next Boot, 2 devices",
    "Configurations: Next Boot, no settings"
  })
  void aBadQueryIsRefusedWithItsCause(String lines, String cause) {
    assertThatIOException()
        .isThrownBy(() -> parse(lines.replace(';', '\n')))
        .withMessageContaining(cause);
  }

  @ParameterizedTest
  @CsvSource({
    "1 + 2 * 3 <= 7, 1",
    "$x == 1 && 0, 0",
    "$x || (2 > 1), 1",
    "$x && 1, NaN",
    "1 || 0 && 0, 1",
    "0 ? $x : 0x10, 16",
    "$x ? 1 : 1, NaN",
    "log2(8), NaN",
    "(1, NaN"
  })
  void aRuleHasAnAnswerWhereverItsUnknownsDoNotMatter(String rule, double value) {
    assertThat(Double.valueOf(NvRuleEvaluator.evaluate(rule, _ -> Double.NaN)))
        .isEqualTo(Double.valueOf(value));
  }
}
