package io.verbena.sm.settings;

import static java.util.stream.Collectors.joining;

import io.verbena.sm.text.BadFileException;
import io.verbena.sm.text.NumberedLine;
import io.verbena.sm.text.TextFile;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The files that this host's OpenSM service reads when nothing names them. Debian and NVIDIA keep
 * them in /etc/opensm. RHEL keeps them in /etc/rdma, and adds flags from /etc/sysconfig/opensm.
 */
public final class InstalledFiles {
  private static final Path ETC = Path.of("/etc");
  private static final List<String> DIRECTORIES = List.of("opensm", "rdma");
  private static final Map<SmSetting<Optional<Path>>, String> NAMES =
      Map.of(
          SmSetting.PARTITION_CONFIG_FILE, "partitions.conf",
          SmSetting.QOS_POLICY_FILE, "qos-policy.conf",
          SmSetting.PREFIX_ROUTES_FILE, "prefix-routes.conf");

  private final Path etc;
  private final Consumer<String> warnings;
  private final List<Path> read = new ArrayList<>();

  public InstalledFiles(Consumer<String> warnings) {
    this(ETC, warnings);
  }

  InstalledFiles(Path etc, Consumer<String> warnings) {
    this.etc = etc;
    this.warnings = warnings;
  }

  /** Whether a file is in one of the usual places, which {@code opensm -c} names even if absent. */
  public static boolean isUsual(Path file) {
    return DIRECTORIES.stream()
        .anyMatch(
            directory ->
                NAMES.values().stream()
                    .anyMatch(name -> ETC.resolve(directory, name).equals(file)));
  }

  /** The settings for a soft fabric, which the files of this host's real one must not affect. */
  public static SmSettings excludedFrom(SmSettings settings) {
    SmSettings rest = settings;
    for (SmSetting<Optional<Path>> setting : NAMES.keySet()) {
      if (settings.get(setting).filter(InstalledFiles::isUsual).isPresent()) {
        rest = rest.without(setting);
      }
    }
    return rest;
  }

  /**
   * The settings, in which each installed file is named unless another was.
   *
   * @param named the opensm.conf of {@code -F}, which takes the place of the service's settings
   * @param flags applies the command line
   */
  public SmSettings settings(@Nullable Path named, UnaryOperator<SmSettings> flags)
      throws BadFileException {
    SmSettings settings =
        flags.apply(
            named != null
                ? read(named)
                : ofService(flags.apply(SmSettings.DEFAULTS).get(SmSetting.GUID)));
    for (var name : NAMES.entrySet()) {
      SmSetting<Optional<Path>> setting = name.getKey();
      if (!settings.isSet(setting)
          && (settings.get(SmSetting.QOS) || !setting.equals(SmSetting.QOS_POLICY_FILE))) {
        Path found = find(name.getValue(), setting.name());
        settings = found == null ? settings : settings.with(setting, found.toString());
      }
    }
    return settings;
  }

  /** The files that {@link #settings} took settings from. */
  public List<Path> sources() {
    return List.copyOf(read);
  }

  private SmSettings read(@Nullable Path file) throws BadFileException {
    if (file == null) {
      return SmSettings.DEFAULTS;
    }
    read.add(file);
    return SmSettings.read(file, warnings);
  }

  /** What RHEL's service gives the OpenSM on this port, or on its only one if the GUID is 0. */
  private SmSettings ofService(long guid) throws BadFileException {
    Sysconfig sysconfig = Sysconfig.read(etc.resolve("sysconfig", "opensm"));
    List<Path> numbered = sysconfig.namesPorts() ? List.of() : numbered();
    SmSettings settings =
        read(numbered.isEmpty() ? find("opensm.conf", "-F") : forPort(numbered, guid));
    if (!sysconfig.isEmpty()) {
      read.add(sysconfig.file());
    }
    return sysconfig.applyTo(settings, guid);
  }

  /** RHEL's service runs an OpenSM for each of these. */
  private List<Path> numbered() throws BadFileException {
    Path directory = etc.resolve("rdma");
    if (!Files.isDirectory(directory)) {
      return List.of();
    }
    try (Stream<Path> files = Files.list(directory)) {
      return files
          .filter(file -> file.getFileName().toString().matches("opensm\\.conf\\.\\d.*"))
          .sorted()
          .toList();
    } catch (IOException e) {
      throw new BadFileException(directory, "cannot list it: " + TextFile.cause(e));
    }
  }

  private Path forPort(List<Path> numbered, long guid) throws BadFileException {
    for (Path file : numbered) {
      if (guid == 0
          ? numbered.size() == 1
          : SmSettings.read(file, _ -> {}).get(SmSetting.GUID) == guid) {
        return file;
      }
    }
    throw new BadFileException(
        etc.resolve("rdma"),
        "it has settings for each subnet, in %s. Name one file with -F, or its guid with -g."
            .formatted(
                numbered.stream()
                    .map(file -> file.getFileName().toString())
                    .collect(joining(", "))));
  }

  /** Guessing between two files could undo what the other one guards. */
  private @Nullable Path find(String name, String remedy) throws BadFileException {
    Path found = null;
    List<List<String>> content = List.of();
    for (String directory : DIRECTORIES) {
      Path file = etc.resolve(directory, name);
      List<List<String>> words =
          TextFile.statementsIfAny(file).stream().map(NumberedLine::words).toList();
      if (found == null && !words.isEmpty()) {
        found = file;
        content = words;
      } else if (!words.isEmpty() && !words.equals(content)) {
        throw new BadFileException(
            file, "it differs from %s. Remove one, or name one with %s.".formatted(found, remedy));
      }
    }
    return found;
  }
}
