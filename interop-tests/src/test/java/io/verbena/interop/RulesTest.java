package io.verbena.interop;

import static org.assertj.core.api.Assertions.assertThat;

import io.verbena.interop.testbed.AgainstRxe;
import io.verbena.interop.testbed.Checkout;
import io.verbena.interop.testbed.Host;
import io.verbena.interop.testbed.IpVersion;
import io.verbena.interop.testbed.ProcessResult;
import io.verbena.interop.testbed.RunningProgram;
import io.verbena.interop.testbed.RxeGuest;
import io.verbena.interop.testbed.RxeTestbed;
import io.verbena.packet.header.AethSyndrome;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import javax.xml.parsers.DocumentBuilderFactory;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.w3c.dom.Element;
import org.w3c.dom.NodeList;

/** {@code verbena interop} against rxe, whose results have to be those of the manual. */
@AgainstRxe
@Tag("long")
class RulesTest {
  private static final Duration PATIENCE = Duration.ofMinutes(5);

  @Test
  @Timeout(value = 15, unit = TimeUnit.MINUTES)
  void rxesResultsAreThoseInTheManual(RxeTestbed testbed) throws Exception {
    try (RxeGuest rxe = testbed.rxe(IpVersion.IPV4);
        Host host = testbed.host()) {
      RunningProgram server =
          rxe.start(testbed.verbenaInGuest() + " interop --serve --once --device rxe0");
      RunningProgram.patiently()
          .atMost(PATIENCE)
          .pollInterval(Duration.ofSeconds(1))
          .until(server::output, output -> output.endsWith("\n"));
      assertThat(server.output()).contains("serving rxe0");

      ProcessResult outcome =
          host.command(
              PATIENCE,
              "interop",
              rxe.address(),
              "--timeout=8",
              "--junit=results.xml",
              "--pcap=packets.pcap");

      assertThat(outcome.status()).as(outcome.output()).isEqualTo(3);
      assertThat(server.awaitEnd().status()).isZero();
      String manual = Files.readString(Checkout.ROOT.resolve("docs/interop.md"));
      assertThat(manual.lines().filter(line -> line.matches("\\| `\\w+\\.[\\w-]+` \\|.*")))
          .containsExactlyElementsOf(tableRows(host.home().resolve("results.xml")));
      assertThat(manual).contains(outcome.output().strip().replaceFirst("(?s).*: ", ""));
      assertAReportsFramesHoldItsPackets(host, outcome.output());
    }
  }

  private static List<String> tableRows(Path junit) throws Exception {
    NodeList cases =
        DocumentBuilderFactory.newInstance()
            .newDocumentBuilder()
            .parse(junit.toFile())
            .getElementsByTagName("testcase");
    List<String> rows = new ArrayList<>();
    for (int i = 0; i < cases.getLength(); i++) {
      Element rule = (Element) cases.item(i);
      if (rule.getFirstChild() instanceof Element why) {
        rows.add(
            "| `%s` | %s | %s |"
                .formatted(
                    rule.getAttribute("name"),
                    why.getTagName().equals("skipped") ? "not supported" : "fail",
                    why.getAttribute("message").replaceFirst(" See frames .*", "")));
      }
    }
    return rows;
  }

  private static void assertAReportsFramesHoldItsPackets(Host host, String report) {
    String frame =
        report.replaceFirst("(?s).*?got a remote-operational NAK.*? to (\\d+)\\..*", "$1");

    assertThat(
            host.run(
                "tshark",
                "-r",
                "packets.pcap",
                "-Y",
                "frame.number == " + frame,
                "-Tfields",
                "-einfiniband.aeth.syndrome"))
        .containsPattern("(?m)^" + AethSyndrome.NAK_REMOTE_OPERATIONAL + "$");
  }
}
