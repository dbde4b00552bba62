package io.verbena.cli;

import io.verbena.sm.settings.Partitions;
import io.verbena.sm.settings.Setting;
import io.verbena.sm.settings.Settings;
import io.verbena.sm.sweep.Configuration;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;

/** OpenSM's everyday flags. Each overrides a setting of opensm.conf, at every reload too. */
class SmSettings {
  private static final Path DEFAULT_FILE = Path.of("/etc/opensm/opensm.conf");

  private final Map<Setting<?>, String> overrides = new LinkedHashMap<>();

  @SuppressWarnings("NullAway.Init") // picocli sets it
  @Spec(Spec.Target.MIXEE)
  private CommandSpec spec;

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
    override("-p", Setting.SM_PRIORITY, priority);
  }

  @Option(
      names = {"-R", "--routing_engine"},
      paramLabel = "ENGINES",
      description = "Routing engines to try in turn, with commas. Default: by the topology.")
  void engines(String names) {
    override("-R", Setting.ROUTING_ENGINE, names);
  }

  @Option(
      names = {"-a", "--root_guid_file"},
      paramLabel = "FILE",
      description = "The GUIDs of the top switches. Default: found from the topology.")
  void roots(String path) {
    override("-a", Setting.ROOT_GUID_FILE, path);
  }

  @Option(
      names = {"-P", "--Pconfig"},
      paramLabel = "FILE",
      description = "The partitions. Default for `sm`: /etc/opensm/partitions.conf, if it exists.")
  void partitions(String path) {
    override("-P", Setting.PARTITION_CONFIG_FILE, path);
  }

  @Option(
      names = {"-l", "--lmc"},
      paramLabel = "0-7",
      description = "Give each adapter port 2^LMC LIDs. Default: 0.")
  void lmc(String lmc) {
    override("-l", Setting.LMC, lmc);
  }

  @Option(
      names = {"-s", "--sweep"},
      paramLabel = "SECONDS",
      description = "The time between sweeps, or 0 to sweep only on traps. Default: 10.")
  void sweep(String seconds) {
    override("-s", Setting.SWEEP_INTERVAL, seconds);
  }

  final void override(String flag, Setting<?> setting, String value) {
    try {
      var _ = Settings.DEFAULTS.with(setting, value);
    } catch (IllegalArgumentException e) {
      throw new ParameterException(spec.commandLine(), flag + ": " + e.getMessage(), e);
    }
    overrides.put(setting, value);
  }

  /** Reads the settings, and the files that they name. */
  Configuration load(Consumer<String> warnings) throws IOException {
    return Configuration.load(
        settings(file != null || !Files.exists(DEFAULT_FILE) ? file : DEFAULT_FILE, warnings),
        allowCreditLoops,
        warnings);
  }

  /** For a soft fabric, which the files of this host's real one must not affect. */
  Configuration loadWithoutSystemFiles(Consumer<String> warnings) throws IOException {
    Settings settings = settings(file, warnings);
    boolean named =
        overrides.containsKey(Setting.PARTITION_CONFIG_FILE)
            || !settings
                .get(Setting.PARTITION_CONFIG_FILE)
                .equals(Settings.DEFAULTS.get(Setting.PARTITION_CONFIG_FILE));
    return named
        ? Configuration.load(settings, allowCreditLoops, warnings)
        : Configuration.load(settings, Partitions.DEFAULT, allowCreditLoops);
  }

  private Settings settings(@Nullable Path source, Consumer<String> warnings) throws IOException {
    Settings settings = source == null ? Settings.DEFAULTS : Settings.read(source, warnings);
    for (Map.Entry<Setting<?>, String> flag : overrides.entrySet()) {
      settings = settings.with(flag.getKey(), flag.getValue());
    }
    return settings;
  }
}
