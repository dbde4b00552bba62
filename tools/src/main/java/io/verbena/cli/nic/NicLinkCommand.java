package io.verbena.cli.nic;

import static java.util.Map.entry;

import io.verbena.cli.output.JsonObject;
import io.verbena.connectx.baseline.CardReadings;
import io.verbena.connectx.baseline.ReadingKind;
import io.verbena.connectx.card.NicLink;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Parameters;

@Command(
    name = "link",
    description = "Shows a port's speed, FEC and bit errors, and its PCIe link.")
final class NicLinkCommand extends CardReadingCommand {
  @Parameters(
      paramLabel = NicSources.LABEL,
      description = {NicSources.ONE, "Several files are of one card. " + NicSources.DEFAULT})
  private List<String> sources = new ArrayList<>();

  @Override
  public Integer call() throws IOException {
    CardReadings readings =
        NicSources.read(sources, ReadingKind.SYSFS, ReadingKind.LINK, ReadingKind.COUNTERS);
    NicLink link = readings.link();
    warnOfFailures(readings, ReadingKind.LINK);
    NicLink.Pcie pcie = link.pcie();
    print(
        new JsonObject().putComponents(link),
        report ->
            report
                .facts(
                    List.of(
                        entry("State", link.state().orElse("unknown")),
                        entry("Link layer", link.linkLayer()),
                        entry("Speed", TextReport.inUnit(link.speedGbps(), "Gbit/s")),
                        entry("Lanes", link.lanes()),
                        entry("FEC", link.fec()),
                        entry("Bit error rate before FEC", link.rawBer()),
                        entry("Bit error rate after FEC", link.effectiveBer()),
                        entry("Corrected bits", link.correctedBits()),
                        entry("Uncorrected errors", link.uncorrectedErrors()),
                        entry("Symbol errors", link.symbolErrors()),
                        entry("Times down", link.timesDown()),
                        entry("PCIe", slot(pcie.speedGts(), pcie.width())),
                        entry("PCIe at best", slot(pcie.maxSpeedGts(), pcie.maxWidth()))))
                .lines(link.findings()));
    return ExitCode.OK;
  }

  private static Optional<String> slot(Optional<Double> speed, Optional<Integer> width) {
    return width.map(
        lanes -> "x" + lanes + TextReport.inUnit(speed, "GT/s").map(" at "::concat).orElse(""));
  }
}
