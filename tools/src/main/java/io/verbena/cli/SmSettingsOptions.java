package io.verbena.cli;

import io.verbena.cli.option.CommandBase;
import io.verbena.sm.settings.Partitions;
import io.verbena.sm.settings.SmSetting;
import io.verbena.sm.settings.SmSettings;
import io.verbena.sm.sweep.SmConfiguration;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** OpenSM's everyday flags. Each overrides a setting of opensm.conf, at every reload too. */
class SmSettingsOptions extends CommandBase {
  private static final Path DEFAULT_FILE = Path.of("/etc/opensm/opensm.conf");

  private final Map<SmSetting<?>, String> overrides = new LinkedHashMap<>();

  @Option(
      names = {"-F", "--config"},
      paramLabel = "FILE",
      description =
          "The subnet manager's settings. Default for `sm`: /etc/opensm/opensm.conf, if it exists.")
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
      description = "The partitions. Default for `sm`: /etc/opensm/partitions.conf, if it exists.")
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
    try {
      var _ = SmSettings.DEFAULTS.with(setting, value);
    } catch (IllegalArgumentException e) {
      throw misuse(flag + ": " + e.getMessage());
    }
    overrides.put(setting, value);
  }

  /** Reads the settings, and the files that they name. */
  SmConfiguration load(Consumer<String> warnings) throws IOException {
    return SmConfiguration.load(
        settings(file != null || !Files.exists(DEFAULT_FILE) ? file : DEFAULT_FILE, warnings),
        allowCreditLoops,
        warnings);
  }

  /** For a soft fabric, which the files of this host's real one must not affect. */
  SmConfiguration loadWithoutSystemFiles(Consumer<String> warnings) throws IOException {
    SmSettings settings = settings(file, warnings);
    boolean named =
        overrides.containsKey(SmSetting.PARTITION_CONFIG_FILE)
            || !settings
                .get(SmSetting.PARTITION_CONFIG_FILE)
                .equals(SmSettings.DEFAULTS.get(SmSetting.PARTITION_CONFIG_FILE));
    return named
        ? SmConfiguration.load(settings, allowCreditLoops, warnings)
        : SmConfiguration.load(settings, Partitions.DEFAULT, allowCreditLoops);
  }

  private SmSettings settings(@Nullable Path source, Consumer<String> warnings) throws IOException {
    SmSettings settings = source == null ? SmSettings.DEFAULTS : SmSettings.read(source, warnings);
    for (Map.Entry<SmSetting<?>, String> flag : overrides.entrySet()) {
      settings = settings.with(flag.getKey(), flag.getValue());
    }
    return settings;
  }
}
