package io.verbena.cli;

import io.verbena.cli.option.CommandBase;
import io.verbena.sm.settings.InstalledFiles;
import io.verbena.sm.settings.SmSetting;
import io.verbena.sm.settings.SmSettings;
import io.verbena.sm.sweep.SmConfiguration;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** OpenSM's everyday flags. Each overrides a setting of opensm.conf, at every reload too. */
class SmSettingsOptions extends CommandBase {
  private final Map<String, String> overrides = new LinkedHashMap<>();
  private List<Path> sources = List.of();

  @Option(
      names = {"-F", "--config"},
      paramLabel = "FILE",
      description =
          "The subnet manager's settings. Default for `sm`: opensm.conf in /etc/opensm or /etc/rdma.")
  private @Nullable Path file;

  @Option(
      names = "--allow-credit-loops",
      description = "Use the engine that -R names even if its routes can deadlock.")
  private boolean allowCreditLoops;

  @Option(
      names = {"-p", "--priority"},
      paramLabel = "0-15",
      description = "The subnet manager with the highest is master. Default: 0.")
  void priority(String priority) {
    override("-p", SmSetting.SM_PRIORITY, priority);
  }

  @Option(
      names = {"-R", "--routing_engine"},
      paramLabel = "ENGINES",
      description = "Routing engines to try in turn, with commas. Default: by the topology.")
  void engines(String names) {
    override("-R", SmSetting.ROUTING_ENGINE, names);
  }

  @Option(
      names = {"-a", "--root_guid_file"},
      paramLabel = "FILE",
      description = "The GUIDs of the top switches. Default: found from the topology.")
  void roots(String path) {
    override("-a", SmSetting.ROOT_GUID_FILE, path);
  }

  @Option(
      names = {"-P", "--Pconfig"},
      paramLabel = "FILE",
      description =
          "The partitions. Default for `sm`: partitions.conf in /etc/opensm or /etc/rdma.")
  void partitions(String path) {
    override("-P", SmSetting.PARTITION_CONFIG_FILE, path);
  }

  @Option(
      names = {"-l", "--lmc"},
      paramLabel = "0-7",
      description = "Give each adapter port 2^LMC LIDs. Default: 0.")
  void lmc(String lmc) {
    override("-l", SmSetting.LMC, lmc);
  }

  @Option(
      names = {"-s", "--sweep"},
      paramLabel = "SECONDS",
      description = "The time between sweeps, or 0 to sweep only on traps. Default: 10.")
  void sweep(String seconds) {
    override("-s", SmSetting.SWEEP_INTERVAL, seconds);
  }

  final void override(String flag, SmSetting<?> setting, String value) {
    override(flag, setting.name(), value);
  }

  /** Takes a flag as a line of opensm.conf, so that it is applied or refused as that would be. */
  final void override(String flag, String setting, String value) {
    try {
      var _ = SmSettings.DEFAULTS.with(setting, value);
    } catch (IllegalArgumentException e) {
      throw misuse(flag + ": " + e.getMessage());
    }
    overrides.put(setting, value);
  }

  /** Reads the settings, and the files that they name. */
  SmConfiguration load(Consumer<String> warnings) throws IOException {
    InstalledFiles installed = new InstalledFiles(warnings);
    SmSettings settings = installed.settings(file, this::withFlags);
    sources = installed.sources();
    return SmConfiguration.load(settings, allowCreditLoops, warnings);
  }

  /** Says which files the last {@link #load} read, of which this was the result. */
  String describeFiles(SmConfiguration loaded) {
    Stream<Optional<Path>> named =
        Stream.of(
            loaded.get(SmSetting.PARTITION_CONFIG_FILE),
            loaded.get(SmSetting.QOS_POLICY_FILE).filter(_ -> loaded.get(SmSetting.QOS)),
            loaded.get(SmSetting.ROOT_GUID_FILE));
    List<String> files =
        Stream.concat(sources.stream(), named.flatMap(Optional::stream))
            .filter(Files::exists)
            .map(Path::toString)
            .toList();
    return files.isEmpty()
        ? "Found none of OpenSM's files, so all ports are full members of one partition."
        : "Read " + String.join(", ", files) + ".";
  }

  /** For a soft fabric, which the files of this host's real one must not affect. */
  SmConfiguration loadWithoutSystemFiles(Consumer<String> warnings) throws IOException {
    SmSettings settings = file == null ? SmSettings.DEFAULTS : SmSettings.read(file, warnings);
    return SmConfiguration.load(
        withFlags(InstalledFiles.excludedFrom(settings)), allowCreditLoops, warnings);
  }

  private SmSettings withFlags(SmSettings fromFile) {
    SmSettings settings = fromFile;
    for (Map.Entry<String, String> flag : overrides.entrySet()) {
      settings = settings.with(flag.getKey(), flag.getValue());
    }
    return settings;
  }
}
