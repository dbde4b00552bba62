package io.verbena.cli.nic;

import io.verbena.cli.output.JsonObject;
import io.verbena.connectx.baseline.BaselineDrift;
import io.verbena.connectx.baseline.CardReadings;
import io.verbena.connectx.baseline.ReadingKind;
import io.verbena.connectx.host.HostCards;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "diff",
    description =
        "Shows how a card has drifted from a baseline. The exit status is 0 for no drift, and 3 for some.")
final class NicDiffCommand extends CardReadingCommand {
  @Parameters(
      index = "0",
      paramLabel = "BASELINE",
      description = "A snapshot, another saved file, or a card.")
  private String baseline = "";

  @Parameters(
      index = "1..*",
      paramLabel = NicSources.LABEL,
      description = {NicSources.ONE, "Default: the baseline's own card."})
  private List<String> sources = new ArrayList<>();

  @Option(
      names = "--ignore",
      paramLabel = "PREFIX",
      split = ",",
      description = "Leave out names that start so, such as counters or cable.serial.")
  private List<String> ignored = new ArrayList<>();

  @Override
  public Integer call() throws IOException {
    if (ignored.contains("")) {
      throw misuse("--ignore has an empty prefix, which would hide all drift");
    }
    CardReadings before = NicSources.readAll(List.of(baseline));
    CardReadings after =
        sources.isEmpty() && before.card().isPresent()
            ? live(before.card().get())
            : NicSources.readAll(sources);
    BaselineDrift drift = BaselineDrift.between(before, after);
    List<BaselineDrift.Difference> differences =
        drift.differences().stream()
            .filter(one -> ignored.stream().noneMatch(one.name()::startsWith))
            .toList();
    print(
        new JsonObject()
            .put("drift", !differences.isEmpty())
            .putComponents(new BaselineDrift(differences, drift.compared(), drift.notCompared())),
        report ->
            report
                .table(
                    "NAME,BASELINE,NOW,",
                    differences,
                    one -> List.of(one.name(), one.before(), one.after(), one.meaning().orElse("")))
                .lineIf(
                    differences.isEmpty(),
                    "No drift in " + ReadingKind.names(drift.compared()) + ".")
                .lineIf(
                    !drift.notCompared().isEmpty(),
                    "Only one side has " + ReadingKind.names(drift.notCompared()) + "."));
    return differences.isEmpty() ? ExitCode.OK : FOUND_FAULT;
  }

  /** The name comes from a file, so it is never taken as the name of another. */
  private static CardReadings live(String card) throws IOException {
    return HostCards.local()
        .find(card)
        .orElseThrow(
            () ->
                new IOException(
                    "The baseline is of the card %s, which this host does not have."
                        .formatted(card)))
        .read(Set.of(ReadingKind.values()))
        .decodable();
  }
}
