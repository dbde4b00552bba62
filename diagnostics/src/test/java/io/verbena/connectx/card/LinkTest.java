package io.verbena.connectx.card;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import java.io.IOException;
import java.math.BigInteger;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class LinkTest {
  @Test
  void mstlinksColouredOutputGivesSpeedFecAndErrors() throws IOException {
    NicLink link =
        NicLink.parse(
            "",
            """
        State                           : \033[32mActive\033[0m
        Physical state                  : LinkUp
        Speed                           : IB-HDR
        Width                           : 2x
        FEC                             : Standard RS-FEC - RS(544,514)
        Recommendation                  : Bad signal integrity.
        Effective Physical Errors       : 12
        Effective Physical BER          : 3E-11
        Raw Physical BER                : 2E-5
        Link Down Counter               : 6
        Link Speed Active (Enabled)     : 8G-Gen 3 (16G-Gen 4)
        Link Width Active (Enabled)     : 8X (16X)
        """);

    assertThat(link.state()).contains("up");
    assertThat(link.speedGbps()).contains(100.0);
    assertThat(link.fec()).contains("Standard RS-FEC - RS(544,514)");
    assertThat(link.rawBer()).contains(2e-5);
    assertThat(link.timesDown()).contains(BigInteger.valueOf(6));
    assertThat(String.join("\n", link.findings()))
        .hasLineCount(5)
        .contains(
            "Bad signal",
            "after FEC",
            "x8, and the card can do x16",
            "8.0 GT/s",
            "at most 63 Gbit/s");
  }

  @Test
  void aCleanLinkHasNoFindingsInTextOrJson() throws IOException {
    NicLink link =
        NicLink.parse(
            "",
            """
        "Physical state" : "LinkUp",
        "Speed" : "200G_4X",
        "State" : "Active",
        Effective Physical BER : 15E-255
        """);

    assertThat(link.speedGbps()).contains(200.0);
    assertThat(link.effectiveBer()).contains(0.0);
    assertThat(link.findings()).isEmpty();
  }

  @Test
  void ethtoolAndSysfsFillInForEachOther() throws IOException {
    NicLink link =
        NicLink.parse(
            "/sys/bus/pci/devices/0000:19:00.0/current_link_speed:16.0 GT/s PCIe",
            "\tSpeed: 2500Mb/s\n\tLink detected: yes\nActive FEC encoding: RS");

    assertThat(List.of(link.speedGbps(), link.pcie().speedGts()))
        .containsExactly(Optional.of(2.5), Optional.of(16.0));
    assertThat(link.fec()).contains("RS");
  }

  @Test
  void aPortThatIsDownHasNoSpeed() throws IOException {
    NicLink link =
        NicLink.parse(
            "mlx5_0/ports/1/state\t1: DOWN\nmlx5_0/ports/1/rate\t40 Gb/sec (4X QDR)",
            "Speed: Unknown!");

    assertThat(link.speedGbps()).isEmpty();
    assertThat(link.findings()).containsExactly("The link is not up.");
  }

  @Test
  void theFirstPortIsShownInWhateverOrderGrepListsThem() throws IOException {
    NicLink link =
        NicLink.parse(
            """
            mlx5_0/ports/10/state:1: DOWN
            mlx5_0/ports/10/rate:40 Gb/sec (4X QDR)
            mlx5_0/ports/10/counters/link_downed:3
            mlx5_0/ports/1/rate:100 Gb/sec (4X EDR)
            mlx5_0/ports/1/state:4: ACTIVE
            """,
            "");

    assertThat(link.state()).contains("up");
    assertThat(link.speedGbps()).contains(100.0);
    assertThat(link.timesDown()).isEmpty();
  }

  @Test
  void twoInterfacesOrTwoSamplesAreNotMixed() {
    assertThatIOException()
        .isThrownBy(
            () ->
                NicLink.parse(
                    "", "Settings for eth2:\nLink detected: no\nFEC parameters for eth3:"))
        .withMessageContaining("both eth2 and eth3");
    assertThatIOException()
        .isThrownBy(() -> NicLink.parse("", "Physical state : LinkUp\nPhysical state : Polling"))
        .withMessageContaining("two values of 'Physical state'");
    assertThatIOException()
        .isThrownBy(() -> NicLink.parse("a/ports/1/state:1: DOWN\na/ports/1/state:4: ACTIVE", ""))
        .withMessageContaining("two values of a/ports/1/state");
  }

  @Test
  void lspciListsCardsAndNotTheirBridges() throws IOException {
    List<CardIdentity> cards =
        CardIdentity.all(
            """
        03:00.0 PCI bridge [0604]: Mellanox Technologies Device [15b3:1979]
        19:00.1 Ethernet controller [0200]: Mellanox Technologies MT2910 [15b3:1021]
        1a:00.0 Ethernet controller [0200]: Intel Corporation X710 [8086:1572]
        """);

    assertThat(cards)
        .singleElement()
        .extracting(CardIdentity::pciAddress, CardIdentity::generation)
        .containsExactly(Optional.of("0000:19:00.1"), Optional.of("ConnectX-7"));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
"""
IB-HDR | 4x | HDR,EDR,SDR | 0 | 15E-255 |
IB-HDR | 2x | HDR,EDR,SDR | 0 | 15E-255 |
IB-HDR | 1x | HDR,EDR,SDR | 0 | 15E-255 | trained at 1x
IB-SDR | 4x | HDR,EDR,SDR | 0 | 15E-255 | trained at SDR, and the port can do HDR. Look
IB-EDR | 4x | EDR,FDR10   | 0 | 15E-255 | The cable is made for no more
IB-HDR | 4x | HDR,EDR,SDR | 7 | 1E-15   | cleared: 7
IB-HDR | 4x | HDR,EDR,SDR | 9 | 3E-9    | Symbol errors: 9, which is more than
""")
  void anInfiniBandLinkIsJudgedByWhatItCouldDo(
      String speed, String width, String cable, int errors, String ber, String finding)
      throws IOException {
    NicLink link =
        NicLink.parse(
            "",
"""
State : Active
Physical state : LinkUp
Speed : %s
Width : %s
Enabled Link Speed : 0x00000075 (HDR,EDR,FDR,QDR,SDR)
Supported Cable Speed : 0x0000007f (%s)
Symbol Errors : %d
Symbol BER : %s
"""
                .formatted(speed, width, cable, errors, ber));
    if (finding == null) {
      assertThat(link.findings()).isEmpty();
    } else {
      assertThat(link.findings()).singleElement().asString().contains(finding);
    }
  }

  @Test
  void sysfsAloneShowsMissingLanesButNotOfEthernet() throws IOException {
    String sysfs =
        "a/ports/1/state:4: ACTIVE\na/ports/1/rate:25 Gb/sec (1X EDR)\na/ports/1/link_layer:";
    assertThat(NicLink.parse(sysfs + "InfiniBand", "").findings())
        .singleElement()
        .asString()
        .contains("trained at 1x");
    assertThat(NicLink.parse(sysfs + "Ethernet", "").findings()).isEmpty();
  }
}
