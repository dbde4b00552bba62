package io.verbena.sm.sweep;

import io.verbena.sm.routing.RoutingOptions;
import io.verbena.sm.settings.Partitions;
import io.verbena.sm.settings.RootGuids;
import io.verbena.sm.settings.SmSetting;
import io.verbena.sm.settings.SmSettings;
import io.verbena.sm.text.BadFileException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;

/** The settings, and what the files that they name held when they were read. */
public record SmConfiguration(SmSettings settings, Partitions partitions, RoutingOptions routing) {
  /** Reads the partitions and the roots. Only the default partitions file may be missing. */
  public static SmConfiguration load(
      SmSettings settings, boolean allowCreditLoops, Consumer<String> warnings)
      throws BadFileException {
    Path partitions = settings.get(SmSetting.PARTITION_CONFIG_FILE);
    boolean none =
        partitions.equals(SmSettings.DEFAULTS.get(SmSetting.PARTITION_CONFIG_FILE))
            && Files.notExists(partitions);
    return load(
        settings,
        none ? Partitions.DEFAULT : Partitions.read(partitions, warnings),
        allowCreditLoops);
  }

  /** Reads the roots. */
  public static SmConfiguration load(
      SmSettings settings, Partitions partitions, boolean allowCreditLoops)
      throws BadFileException {
    Optional<Path> roots = settings.get(SmSetting.ROOT_GUID_FILE);
    return new SmConfiguration(
        settings,
        partitions,
        new RoutingOptions(
            settings.get(SmSetting.ROUTING_ENGINE),
            roots.isPresent() ? RootGuids.read(roots.get()) : Set.of(),
            allowCreditLoops));
  }

  public <T> T get(SmSetting<T> setting) {
    return settings.get(setting);
  }
}
