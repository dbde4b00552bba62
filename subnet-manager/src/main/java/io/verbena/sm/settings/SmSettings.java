package io.verbena.sm.settings;

import io.verbena.sm.text.BadFileException;
import io.verbena.sm.text.NumberedLine;
import io.verbena.sm.text.PrintableText;
import io.verbena.sm.text.TextFile;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A value for every {@link SmSetting}. Immutable. */
public final class SmSettings {
  public static final SmSettings DEFAULTS = new SmSettings(Map.of());

  /** By the setting's name. */
  private final Map<String, Object> values;

  private SmSettings(Map<String, Object> values) {
    this.values = values;
  }

  /**
   * Reads an opensm.conf.
   *
   * @throws BadFileException also if it asks for what Verbena does not do, naming each such line
   */
  public static SmSettings read(Path file, Consumer<String> warnings) throws BadFileException {
    Pattern syntax = Pattern.compile("([A-Za-z]\\w*)(?:\\s*=\\s*|\\s+|$)(.*)");
    Map<String, Object> values = new HashMap<>();
    Map<String, String> refused = new LinkedHashMap<>();
    Set<String> unknown = new LinkedHashSet<>();
    for (NumberedLine line : TextFile.lines(file)) {
      if (line.uncommented().isEmpty()) {
        continue;
      }
      Matcher parts = syntax.matcher(line.uncommented());
      if (!parts.matches()) {
        throw line.bad(
            "expected a setting's name and value, not " + PrintableText.quoted(line.text()));
      }
      String name = parts.group(1).toLowerCase(Locale.ROOT);
      String value = unquoted(parts.group(2));
      SmSetting<?> setting = SmSetting.named(name);
      if (setting == null) {
        String objection = UnappliedSettings.objection(name, value);
        refused.remove(name);
        if (objection != null) {
          refused.put(name, "%s on line %d (%s)".formatted(name, line.number(), objection));
        } else if (!UnappliedSettings.isKnown(name)) {
          unknown.add(name);
        }
      } else if (value.equalsIgnoreCase(UnappliedSettings.UNSET)) {
        values.remove(name);
      } else {
        values.put(name, parse(setting, value, line));
      }
    }
    if (!refused.isEmpty()) {
      throw new BadFileException(
          file,
          "cannot apply %s. If the subnet can do without, put a # before each such line."
              .formatted(String.join(", ", refused.values())));
    }
    if (!unknown.isEmpty()) {
      warnings.accept(file + ": not known, but off or unset here: " + String.join(", ", unknown));
    }
    return new SmSettings(values);
  }

  private static Object parse(SmSetting<?> setting, String value, NumberedLine line)
      throws BadFileException {
    if (value.isEmpty()) {
      throw line.bad(setting.name() + " has no value");
    }
    try {
      return setting.parser().apply(value);
    } catch (IllegalArgumentException e) {
      throw line.bad(setting.name() + ": " + e.getMessage());
    }
  }

  private static String unquoted(String value) {
    boolean quoted =
        value.length() >= 2
            && (value.startsWith("\"") || value.startsWith("'"))
            && value.endsWith(value.substring(0, 1));
    return quoted ? value.substring(1, value.length() - 1) : value;
  }

  @SuppressWarnings("unchecked") // Only a setting's own parser makes its values.
  public <T> T get(SmSetting<T> setting) {
    return (T) values.getOrDefault(setting.name(), setting.fallback());
  }

  /** Whether a file or a flag gave the value. */
  public boolean isSet(SmSetting<?> setting) {
    return values.containsKey(setting.name());
  }

  /**
   * These settings with one changed, as by a flag.
   *
   * @param text the value as opensm.conf would have it
   * @throws IllegalArgumentException with the cause, if the setting cannot have that value
   */
  public SmSettings with(SmSetting<?> setting, String text) {
    Map<String, Object> changed = new HashMap<>(values);
    changed.put(setting.name(), setting.parser().apply(text));
    return new SmSettings(changed);
  }

  /** As {@link #with(SmSetting, String)}, for any name that opensm.conf may have. */
  public SmSettings with(String name, String text) {
    SmSetting<?> setting = SmSetting.named(name);
    String objection = setting == null ? UnappliedSettings.objection(name, text) : null;
    if (objection != null) {
      throw new IllegalArgumentException("cannot apply %s (%s)".formatted(name, objection));
    }
    return setting == null ? this : with(setting, text);
  }

  /** These settings with one back at its default. */
  SmSettings without(SmSetting<?> setting) {
    Map<String, Object> changed = new HashMap<>(values);
    changed.remove(setting.name());
    return new SmSettings(changed);
  }

  public QosSettings qos(QosSettings.Target target) {
    return QosSettings.of(this, target);
  }
}
