package io.verbena.cli.nic;

import io.verbena.cli.output.JsonObject;
import io.verbena.connectx.baseline.CardReadings;
import io.verbena.connectx.baseline.ReadingKind;
import io.verbena.connectx.config.NvChangePlan;
import io.verbena.connectx.config.NvConfiguration;
import io.verbena.connectx.config.NvDatabase;
import io.verbena.connectx.config.NvSetting;
import io.verbena.nic.caps.NameSearch;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "config",
    description =
        "Shows a card's NVConfig settings, or checks a change. It never writes to a card.")
final class NicConfigCommand extends CardReadingCommand {
  @Parameters(
      paramLabel = NicSources.LABEL,
      description = {
        NicSources.ONE,
        "A file is a query's output or raw TLVs. " + NicSources.DEFAULT
      })
  private List<String> sources = new ArrayList<>();

  @Option(
      names = "--search",
      paramLabel = "WORDS",
      description =
          "Show only settings with these words in their name, TLV or meaning, and explain them.")
  private String search = "";

  @Option(
      names = "--changed",
      description = "Show only settings that are not at their default, or wait for a reboot.")
  private boolean changed;

  @Option(
      names = "--want",
      paramLabel = "NAME=VALUE",
      description = "Check a setting, and print the mstconfig command for it. May be repeated.")
  private List<String> wanted = new ArrayList<>();

  @Option(
      names = "--database",
      paramLabel = "FILE",
      description = "Use this mlxconfig_host.db, and not the installed mstflint's.")
  private @Nullable Path databaseFile;

  @Override
  public Integer call() throws IOException {
    if (!wanted.isEmpty() && (changed || !search.isEmpty())) {
      throw misuse("--want goes with neither --search nor --changed");
    }
    NvDatabase.Source database = database();
    CardReadings readings = NicSources.read(sources, ReadingKind.CONFIG);
    NvConfiguration card = readings.configuration(database);
    if (!wanted.isEmpty()) {
      String device = card.device().or(readings::card).orElse("DEVICE");
      NvDatabase known = database.open();
      return check(argument(() -> NvChangePlan.of(wanted, card, known, device)), card);
    }
    if (changed && card.settings().stream().allMatch(setting -> setting.defaultValue().isEmpty())) {
      throw new IOException(
          readings.source() + ": It has no defaults, which --changed needs. Query with -e.");
    }
    List<NvSetting> shown = card.settings().stream().filter(this::isAskedFor).toList();
    card.warnings().forEach(this::warn);
    print(
        new JsonObject()
            .put("device", card.device())
            .put("settings", shown)
            .put("file_ids", card.fileIds())
            .put("warnings", card.warnings()),
        report -> describe(report, shown).lines(card.fileIds()));
    return ExitCode.OK;
  }

  private NvDatabase.Source database() throws IOException {
    if (databaseFile == null) {
      return NvDatabase::installed;
    }
    NvDatabase named = NvDatabase.open(databaseFile);
    return () -> named;
  }

  private boolean isAskedFor(NvSetting setting) {
    String about =
        setting.name() + " " + setting.field().orElse("") + " " + setting.meaning().orElse("");
    return NameSearch.finds(search, about) && (!changed || setting.isChanged());
  }

  private TextReport describe(TextReport report, List<NvSetting> settings) {
    if (settings.stream().anyMatch(setting -> setting.defaultValue().isPresent())) {
      report.table(
          "NAME,DEFAULT,CURRENT,NEXT BOOT,",
          settings,
          one -> List.of(one.name(), one.defaultValue(), one.current(), one.value(), remark(one)));
    } else {
      report.table("NAME,VALUE,", settings, one -> List.of(one.name(), one.value(), remark(one)));
    }
    return report
        .lineIf(settings.isEmpty(), "No such settings.")
        .lines(
            settings.stream()
                .filter(_ -> !search.isEmpty())
                .flatMap(one -> one.meaning().map((one.name() + ": ")::concat).stream())
                .toList());
  }

  private static String remark(NvSetting setting) {
    return setting.isPending()
        ? "waits for a reboot"
        : setting.isChanged() ? "changed" : setting.readOnly() ? "read-only" : "";
  }

  private int check(NvChangePlan plan, NvConfiguration card) {
    card.warnings().forEach(this::warn);
    print(
        new JsonObject().putComponents(plan),
        report -> {
          for (NvChangePlan.Change change : plan.changes()) {
            String head =
                "%s: %s -> %s: %s"
                    .formatted(
                        change.name(),
                        change.from().orElse("?"),
                        change.to(),
                        TextReport.cell(change.verdict()));
            Stream<String> details =
                Stream.concat(change.reasons().stream(), Stream.of(change.meaning()))
                    .filter(line -> !line.isEmpty());
            report.lines(Stream.concat(Stream.of(head), details.map("  "::concat)).toList());
          }
          plan.command()
              .ifPresent(
                  command ->
                      report.lines(
                          List.of("To make the change, run this as root and reboot:", command)));
        });
    return plan.command().isPresent() ? ExitCode.OK : FOUND_FAULT;
  }
}
