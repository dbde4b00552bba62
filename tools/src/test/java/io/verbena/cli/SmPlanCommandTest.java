package io.verbena.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import javax.xml.parsers.DocumentBuilderFactory;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.w3c.dom.Document;
import org.w3c.dom.NodeList;

class SmPlanCommandTest {
  private static final String ODD_NAME = "<b>&\u001b[2J";

  @TempDir Path directory;
  private Path ring;

  /** Five switches in a ring, with a host each. */
  @BeforeEach
  void writeRing() throws IOException {
    StringBuilder text = new StringBuilder();
    for (int i = 0; i < 5; i++) {
      text.append(
          """
          switchguid=0xa%d
          Switch 4 "%s"
          [1] "%s"[2]
          [2] "%s"[1]
          [3] "host%1$d"[1]
          Hca 1 "host%1$d"
          [1] "%2$s"[3]
          """
              .formatted(i, name(i), name(i + 1), name(i + 4)));
    }
    ring = Files.writeString(directory.resolve("ring"), text);
  }

  private static String name(int i) {
    return i % 5 == 4 ? ODD_NAME : "rack:sw" + i % 5;
  }

  private Outcome plan(String arguments) {
    return Outcome.of(("sm plan " + ring + " " + arguments).strip());
  }

  @Test
  void itReportsHopsLoadAndLoops() {
    Outcome outcome = plan("");
    assertThat(outcome.status()).isZero();
    assertThat(outcome.err()).isEmpty();
    assertThat(outcome.out().lines())
        .startsWith(
            "Subnet         5 switches, 5 host ports, 5 cables between switches",
            "Engine         turns",
            "Paths          every port reaches every LID",
            "Credit loops   none",
            "Hops           mean 3.60, most 5",
            "                3 hops  50.0%            10 routes",
            "                4 hops  40.0%             8 routes",
            "                5 hops  10.0%             2 routes",
            "Link load      most 4 routes, mean 3, least 2; a host's own link has 4");
  }

  @Test
  void aSlowCableIsNamedDrainedAndDrawnAndComesBackAsTheLastWay() throws IOException {
    Files.writeString(
        ring,
        Files.readString(ring)
            .replace("[1] \"rack:sw1\"[2]", "[1] \"rack:sw1\"[2] # \"4xNDR\" lid 2 1xSDR")
            .replaceAll("(?m)(\\[2])$", "$1 # 4xEDR"));
    Path svg = directory.resolve("plan.svg");

    assertThat(plan("--svg " + svg).out())
        .containsPattern("Bad links .*sw0.*sw1.*: slow and narrow .1x SDR, not 4x EDR.; drained")
        .contains("least 0");
    assertThat(svg).content().containsPattern("stroke-dasharray=\"3 5\"><title>.*1x SDR");
    assertThat(plan("--without rack:sw2:1").out())
        .contains("Cut off        0 hosts")
        .doesNotContain("MISSING");
  }

  @Test
  void aLoopIsAvoidedOrElseShownAndFails() {
    assertThat(plan("-R minhop").out()).contains("; using turns", "Credit loops   none");
    Outcome allowed = plan("-R minhop --allow-credit-loops");
    assertThat(allowed.status()).isEqualTo(1);
    assertThat(allowed.out()).contains("Credit loops   FOUND", "<b>&?[2J").doesNotContain("\u001b");
  }

  @ParameterizedTest
  @CsvSource({"rack:sw1:1", "SW1[1]", "0xA2:2", "00000000000000a2:2"})
  void aCableIsNamedByEitherEnd(String cable) {
    assertThat(plan("--without " + cable).out())
        .containsPattern("Without +the cable from \"rack:sw[12]\".* to \"rack:sw[12]\"")
        .contains("Cut off        0 hosts", "5 host ports, 4 cables", "mean 4.00, most 6");
  }

  @Test
  void failuresThatSplitTheSubnetNameTheHostsThatAreLost() {
    assertThat(plan("--without sw0 --without sw2 -l 1").out())
        .containsSubsequence("Cut off        3 hosts", "host0", "host1", "host2")
        .contains("2 switches, 2 host ports, 1 cable between", "a host's own link has 2");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          --without sw9     | No node has the GUID or description 'sw9'
          --without rack    | 'rack' fits 4 nodes
          --without sw1:4   | has no cable in port 4
          --without sw1:300 | has no cable in port 300
          -R fastest        | 'fastest' is no routing engine
          -l 8              | -l: 8 is not between 0 and 7
          """)
  void aMistakeIsExplained(String arguments, String message) {
    Outcome outcome = plan(arguments);
    assertThat(outcome.status()).isEqualTo(2);
    assertThat(outcome.err()).contains(message);
    assertThat(outcome.out()).isEmpty();
  }

  @Test
  void noOptionIsSilentlyIgnoredAndTheTopologyIsNeverOverwritten() {
    assertThat(Outcome.of("sm -R minhop plan " + ring).err()).contains("after `plan`");
    assertThat(plan("--svg " + ring).err()).contains("would overwrite the topology");
    assertThat(plan("--svg " + directory.resolve("no/such.svg")).err())
        .contains("such.svg: cannot write it: no such file or directory");
  }

  @ParameterizedTest
  @CsvSource({"turns", "ftree"})
  void theDrawingShowsLoadAndLossAndKeepsNamesAsText(String engine) throws Exception {
    Path svg = directory.resolve("ring.svg");
    Path roots = Files.writeString(directory.resolve("roots"), "0xa0");
    assertThat(plan("-R %s -a %s --without sw1:1 --svg %s".formatted(engine, roots, svg)).status())
        .isZero();
    Document drawing =
        DocumentBuilderFactory.newInstance().newDocumentBuilder().parse(svg.toFile());
    assertThat(texts(drawing, "text")).contains("<b>&?[2J");
    assertThat(texts(drawing, "line"))
        .hasSize(5)
        .contains("rack:sw1 to rack:sw2: 1 cable, lost")
        .contains("rack:sw0 to rack:sw1: 1 cable, at most 4 routes")
        .contains("rack:sw0 to <b>&?[2J: 1 cable, at most 6 routes");
    assertThat(Files.readString(svg)).doesNotContain("NaN");
  }

  private static List<String> texts(Document drawing, String element) {
    NodeList found = drawing.getElementsByTagName(element);
    return IntStream.range(0, found.getLength())
        .mapToObj(i -> found.item(i).getTextContent())
        .toList();
  }
}
