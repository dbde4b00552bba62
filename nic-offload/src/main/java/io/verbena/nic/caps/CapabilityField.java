package io.verbena.nic.caps;

import static java.util.Objects.requireNonNull;

import io.verbena.packet.mad.MadField;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;

/**
 * Where a capability lies in its page.
 *
 * @param name the page, any structures and the field, with dots between
 */
public record CapabilityField(
    CapabilityType type, String name, int firstBit, int width, String meaning) {
  /** Every field by name, in the order of the pages. */
  public static final Map<String, CapabilityField> ALL = load();

  private static Map<String, CapabilityField> load() {
    Map<String, List<String>> layouts = new HashMap<>();
    List<String> layout = new ArrayList<>();
    for (String line : BundledTable.lines(CapabilityField.class, "layouts.txt")) {
      if (line.startsWith("[")) {
        layout = new ArrayList<>();
        layouts.put(line.substring(1, line.length() - 1), layout);
      } else {
        layout.add(line);
      }
    }
    Map<String, CapabilityField> all = new LinkedHashMap<>();
    for (CapabilityType type : CapabilityType.values()) {
      new CapabilityField(type, type.toString(), 0, 0, "").expand(type.layout(), layouts, all);
    }
    return Collections.unmodifiableMap(all);
  }

  private void expand(
      String layout, Map<String, List<String>> layouts, Map<String, CapabilityField> all) {
    for (String line : requireNonNull(layouts.get(layout))) {
      String[] words = line.split(" ", 4);
      boolean nested = layouts.containsKey(words[1]);
      CapabilityField member =
          new CapabilityField(
              type,
              name + "." + words[2],
              firstBit + Integer.decode(words[0]),
              nested ? 0 : Integer.parseInt(words[1]),
              words.length > 3 ? words[3] : "");
      if (nested) {
        member.expand(words[1], layouts, all);
      } else {
        all.put(member.name, member);
      }
    }
  }

  /** Returns the field's value, unless the page ends before it. */
  OptionalLong in(byte[] page) {
    return firstBit + width > page.length * Byte.SIZE
        ? OptionalLong.empty()
        : OptionalLong.of(new MadField(name, firstBit, width).getLong(page));
  }

  void set(byte[] page, long value) {
    new MadField(name, firstBit, width).set(page, value);
  }

  /** The capabilities that must be set for this one to count, the outermost first. */
  List<String> prerequisites() {
    List<String> needed = new ArrayList<>(type.gate().stream().toList());
    String[] parts = name.split("\\.", -1);
    String table = parts[0] + "." + parts[1] + ".ft_support";
    if (ALL.containsKey(table) && !table.equals(name)) {
      needed.add(table);
    }
    return needed;
  }
}
