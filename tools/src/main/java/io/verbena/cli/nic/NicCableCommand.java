package io.verbena.cli.nic;

import static java.util.Map.entry;

import io.verbena.cli.output.JsonObject;
import io.verbena.connectx.baseline.ReadingKind;
import io.verbena.connectx.cable.CableModule;
import java.io.IOException;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Parameters;

@Command(
    name = "cable",
    description =
        "Decodes an SFP, QSFP or CMIS module, and judges its readings by its own thresholds.")
final class NicCableCommand extends CardReadingCommand {
  @Parameters(
      arity = "0..1",
      paramLabel = "FILE-OR-INTERFACE",
      description = {
        "A binary dump, the output of ethtool -m INTERFACE hex on or mstlink --cable --dump, a snapshot, an interface or a card.",
        NicSources.DEFAULT
      })
  private @Nullable String source;

  @Override
  public Integer call() throws IOException {
    CableModule cable = NicSources.readAs(source, ReadingKind.CABLE).cable();
    print(new JsonObject().putComponents(cable), report -> describe(report, cable));
    List<CableModule.Checksum> wrong = cable.checksums().stream().filter(sum -> !sum.ok()).toList();
    for (CableModule.Checksum sum : wrong) {
      warn(
          "The %s checksum is wrong: it is 0x%02x, and the bytes add up to 0x%02x. The dump is damaged, or the module was recoded."
              .formatted(sum.name(), sum.stored(), sum.computed()));
    }
    return wrong.isEmpty() ? ExitCode.OK : ExitCode.SOFTWARE;
  }

  private static void describe(TextReport report, CableModule cable) {
    report
        .facts(
            List.of(
                entry("Module", cable.type() + " (" + cable.standard() + ")"),
                entry("Vendor", cable.vendor() + " (" + cable.vendorOui() + ")"),
                entry("Part", cable.part()),
                entry("Revision", cable.revision()),
                entry("Serial", cable.serial()),
                entry("Date code", cable.dateCode()),
                entry("Wavelength", TextReport.inUnit(cable.wavelengthNm(), "nm")),
                entry("Temperature", TextReport.inUnit(cable.temperatureC(), "C")),
                entry("Voltage", TextReport.inUnit(cable.voltageV(), "V")),
                entry(
                    "Checksums",
                    cable.checksums().stream()
                        .map(sum -> sum.name() + (sum.ok() ? " ok" : " WRONG"))
                        .collect(Collectors.joining(", ")))))
        .table(
            "LANE,BIAS,TX POWER,RX POWER",
            cable.lanes(),
            lane ->
                List.of(
                    lane.lane(),
                    TextReport.inUnit(lane.biasMa(), "mA"),
                    power(lane.txPowerMw()),
                    power(lane.rxPowerMw())))
        .table(
            "THRESHOLD,UNIT,LOW ALARM,LOW WARNING,HIGH WARNING,HIGH ALARM",
            cable.thresholds(),
            limit ->
                List.of(
                    limit.quantity(),
                    limit.quantity().unit(),
                    limit.lowAlarm(),
                    limit.lowWarning(),
                    limit.highWarning(),
                    limit.highAlarm()))
        .lines(cable.alarms().stream().map(NicCableCommand::sentence).toList())
        .lineIf(cable.alarms().isEmpty() && !cable.thresholds().isEmpty(), "No alarms.")
        .lines(cable.notes());
  }

  private static Optional<String> power(Optional<Double> milliwatts) {
    return milliwatts.map(
        mw ->
            mw > 0
                ? String.format(Locale.ROOT, "%.4f mW (%.2f dBm)", mw, 10 * Math.log10(mw))
                : "0 mW (no light)");
  }

  private static String sentence(CableModule.Alarm alarm) {
    return "%s: the %s%s is %s %s, %s %s."
        .formatted(
            alarm.level().toString().toUpperCase(Locale.ROOT),
            TextReport.cell(alarm.quantity()),
            alarm.lane().map(lane -> " of lane " + lane).orElse(""),
            TextReport.cell(alarm.value()),
            alarm.quantity().unit(),
            alarm.value() > alarm.threshold() ? "above" : "below",
            TextReport.cell(alarm.threshold()));
  }
}
