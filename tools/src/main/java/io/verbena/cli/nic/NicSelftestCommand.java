package io.verbena.cli.nic;

import io.verbena.cli.option.JsonOption;
import io.verbena.cli.output.JsonObject;
import io.verbena.cli.output.TextTable;
import io.verbena.nic.backend.LibibverbsBackend;
import io.verbena.selftest.Selftest;
import io.verbena.selftest.SelftestOutcome;
import io.verbena.selftest.SelftestOutcome.Verdict;
import io.verbena.shim.ReleaseVersion;
import io.verbena.verbs.Device;
import io.verbena.verbs.DeviceOptions;
import java.io.IOException;
import java.io.PrintWriter;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

@Command(
    name = "selftest",
    description = {
      "Checks that the verbs API works on a card, and prints a report that you can send us.",
      "The card talks only to itself. Exits with 1 if a check fails."
    })
final class NicSelftestCommand implements Callable<Integer> {
  private static final int REPORT_VERSION = 1;

  @Parameters(
      arity = "0..1",
      paramLabel = "DEVICE",
      description = "A card from `verbena devices`, or software. Default: the first active card.")
  private @Nullable String name;

  @Mixin private JsonOption json = new JsonOption();

  @Override
  public Integer call() throws IOException {
    String chosen = name == null ? firstCard() : name;
    DeviceOptions options = new DeviceOptions().device(chosen);
    try (Device device =
        Device.open(chosen.equals(DeviceOptions.SOFTWARE) ? options.loopback() : options)) {
      if (device.choice().isHardware() && !device.port().caveats().isEmpty()) {
        throw new IOException(String.join(" ", device.port().caveats()));
      }
      Map<String, String> setting = describe(device);
      List<SelftestOutcome> outcomes = Selftest.run(device);
      json.print(toJson(setting, outcomes), out -> printText(out, setting, outcomes));
      return count(outcomes, Verdict.FAILED) == 0 ? ExitCode.OK : ExitCode.SOFTWARE;
    }
  }

  private static String firstCard() throws IOException {
    LibibverbsBackend.Survey survey = LibibverbsBackend.survey();
    return survey.ports().stream()
        .min(Comparator.comparing(found -> !found.port().caveats().isEmpty()))
        .orElseThrow(
            () ->
                new IOException(
                    survey.troubles().isEmpty()
                        ? "This host has no RDMA hardware. `verbena nic selftest software` checks the software device."
                        : String.join(" ", survey.troubles())))
        .name();
  }

  /** What the checks ran on. It names no host, address or GUID. */
  private static Map<String, String> describe(Device device) {
    Map<String, String> setting = new LinkedHashMap<>();
    setting.put("device", device.choice().name());
    LibibverbsBackend.modelOf(device).ifPresent(model -> setting.put("model", model));
    setting.put(
        "link",
        device.port().linkLayer().name().toLowerCase(Locale.ROOT)
            + ", MTU "
            + device.port().activeMtu());
    setting.put(
        "system",
        Stream.of("os.name", "os.version", "os.arch")
            .map(System::getProperty)
            .collect(Collectors.joining(" ")));
    setting.put("java", Runtime.version().toString());
    setting.put("verbena", ReleaseVersion.version());
    return setting;
  }

  private static long count(List<SelftestOutcome> outcomes, Verdict verdict) {
    return outcomes.stream().filter(outcome -> outcome.verdict() == verdict).count();
  }

  private static void printText(
      PrintWriter out, Map<String, String> setting, List<SelftestOutcome> outcomes) {
    TextTable.print(
        out,
        setting.entrySet().stream()
            .map(entry -> List.of(entry.getKey(), entry.getValue()))
            .toList());
    out.println();
    for (SelftestOutcome outcome : outcomes) {
      out.printf("%-8s %s%n", outcome.verdict(), outcome.check());
      if (!outcome.detail().isEmpty()) {
        out.printf("%11s%s%n", "", TextTable.printable(outcome.detail()));
      }
    }
    out.printf(
        "%n%d passed, %d failed, %d not run%n",
        count(outcomes, Verdict.PASSED),
        count(outcomes, Verdict.FAILED),
        count(outcomes, Verdict.NOT_RUN));
  }

  private static JsonObject toJson(Map<String, String> setting, List<SelftestOutcome> outcomes) {
    JsonObject report = new JsonObject().put("version", REPORT_VERSION);
    setting.forEach(report::put);
    return report.put(
        "checks",
        outcomes,
        outcome ->
            new JsonObject()
                .put("name", outcome.check())
                .put("result", outcome.verdict())
                .put("detail", outcome.detail()));
  }
}
