package io.verbena.connectx.config;

import io.verbena.nic.caps.NameSearch;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The layouts and rules of NVConfig, from the installed mstflint, since they change with it. */
public final class NvDatabase {
  private static final List<Path> PLACES =
      Stream.of("/usr/share/mstflint", "/usr/local/share/mstflint", "/usr/share/mft")
          .map(directory -> Path.of(directory, "mlxconfig_dbs", "mlxconfig_host.db"))
          .toList();
  private static final Pattern SUFFIXED = Pattern.compile("(.+)(_[PM]\\d{1,3})");

  /** Opens the database when it turns out to be needed. */
  public interface Source {
    NvDatabase open() throws IOException;
  }

  /** A parameter, for one port or module if it needs that. */
  record Named(NvParameter parameter, String suffix) {
    String name() {
      return parameter.name(suffix);
    }
  }

  private final Map<NvTlv, List<NvParameter>> tlvs = new LinkedHashMap<>();
  private final Map<String, NvParameter> byName = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);

  NvDatabase(List<Map<String, String>> tlvRows, List<Map<String, String>> parameterRows) {
    Map<String, List<Map<String, String>>> fields =
        parameterRows.stream()
            .collect(Collectors.groupingBy(row -> row.getOrDefault("tlv_name", "")));
    for (Map<String, String> row : tlvRows) {
      NvTlv tlv =
          new NvTlv(
              row.getOrDefault("name", ""),
              number(row, "class"),
              number(row, "id"),
              number(row, "size"),
              number(row, "cap") != 0);
      List<NvParameter> parameters =
          fields.getOrDefault(tlv.name(), List.of()).stream()
              .map(field -> new NvParameter(tlv, field))
              .toList();
      tlvs.put(tlv, parameters);
      for (NvParameter parameter : parameters) {
        byName.put(parameter.path(), parameter);
        byName.put(parameter.name(""), parameter);
      }
    }
  }

  public static NvDatabase installed() throws IOException {
    for (Path place : PLACES) {
      if (Files.exists(place)) {
        return open(place);
      }
    }
    throw new IOException(
        "mstflint's database is missing: there is no %s. Install mstflint."
            .formatted(PLACES.getFirst()));
  }

  public static NvDatabase open(Path file) throws IOException {
    try {
      return new NvDatabase(SqliteReader.table(file, "tlvs"), SqliteReader.table(file, "params"));
    } catch (NumberFormatException e) {
      throw new IOException(
          "The database %s is in a form that Verbena does not know: %s."
              .formatted(file, e.getMessage()),
          e);
    }
  }

  private static int number(Map<String, String> row, String column) {
    return Integer.parseInt(row.getOrDefault(column, "no " + column));
  }

  Map<NvTlv, List<NvParameter>> tlvs() {
    return tlvs;
  }

  /** Finds a setting's name in any case, or a field's path, with or without a port's suffix. */
  Optional<Named> find(String name) {
    Matcher suffixed = SUFFIXED.matcher(name.toUpperCase(Locale.ROOT));
    if (byName.containsKey(name)) {
      return Optional.of(new Named(byName.get(name), ""));
    }
    return suffixed.matches()
        ? Optional.ofNullable(byName.get(suffixed.group(1)))
            .map(parameter -> new Named(parameter, suffixed.group(2)))
            .filter(named -> named.name().endsWith(named.suffix()))
        : Optional.empty();
  }

  /** The names of the settings that have this text in their name or path. */
  List<String> settingsLike(String text) {

    return byName.values().stream()
        .filter(NvParameter::isSettable)
        .filter(parameter -> NameSearch.finds(text, parameter.name("") + " " + parameter.path()))
        .map(parameter -> parameter.name(""))
        .distinct()
        .toList();
  }
}
