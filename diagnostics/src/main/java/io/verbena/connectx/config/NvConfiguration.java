package io.verbena.connectx.config;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * A card's settings.
 *
 * @param device the name under which mstconfig was asked
 * @param queried whether a card listed them, which it does only for those that it supports
 */
public record NvConfiguration(
    Optional<String> device, boolean queried, List<NvSetting> settings, List<String> warnings) {
  public static boolean recognises(String text) {
    return MstconfigQueryParser.recognises(text) || RawTlvParser.recognises(text);
  }

  /** Reads a query's output, raw TLVs, or both. Only raw TLVs cannot do without the database. */
  public static NvConfiguration parse(String text, NvDatabase.Source database) throws IOException {
    List<NvSetting> settings = new ArrayList<>();
    List<String> warnings = new ArrayList<>();
    boolean queried = MstconfigQueryParser.recognises(text);
    if (queried) {
      Optional<NvDatabase> known = Optional.empty();
      try {
        known = Optional.of(database.open());
      } catch (IOException e) {
        warnings.add("The settings' meanings are left out. " + e.getMessage());
      }
      settings.addAll(MstconfigQueryParser.settings(text, known));
    }
    if (RawTlvParser.recognises(text)) {
      new RawTlvParser(database.open(), settings, warnings).read(text);
    }
    if (settings.isEmpty() && (queried || warnings.isEmpty())) {
      throw new IOException(
          "There are no settings in it. Save them with `mstconfig -d DEVICE -e query`, or `backup`.");
    }
    return new NvConfiguration(
        MstconfigQueryParser.device(text),
        queried,
        settings,
        warnings.stream().distinct().toList());
  }

  /** The version and date of each configuration file that was applied to the card. */
  public List<String> fileIds() {
    return Stream.of("mlnx", "vendor").flatMap(owner -> fileId(owner).stream()).toList();
  }

  private Optional<String> fileId(String owner) {
    Object[] parts =
        Stream.of("file_version", "year", "month", "day", "hour", "minutes", "seconds")
            .flatMap(
                field ->
                    find("nv_file_id_" + owner + "." + field).flatMap(NvSetting::number).stream())
            .toArray();
    // The date is in packed decimal.
    return parts.length < 7
        ? Optional.empty()
        : Optional.of(
            owner + " file, version %d, of %04x-%02x-%02x %02x:%02x:%02x UTC".formatted(parts));
  }

  /** The last of that name, since a later TLV replaces an earlier one. */
  Optional<NvSetting> find(String name) {
    return settings.reversed().stream().filter(setting -> setting.name().equals(name)).findFirst();
  }
}
