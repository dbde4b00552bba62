package io.verbena.sm.settings;

import static java.util.stream.Collectors.joining;

import io.verbena.sm.text.BadFileException;
import io.verbena.sm.text.NumberedLine;
import io.verbena.sm.text.PrintableText;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Locale;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The syntax of the QoS policy file: sections from {@code NAME} to {@code end-NAME}, which hold
 * sections and {@code KEY: VALUE} fields.
 *
 * @param line where it starts
 */
record QosPolicySection(
    String name, NumberedLine line, List<QosPolicySection> sections, List<Field> fields) {
  /** The key is in lower case. */
  record Field(String key, String value, NumberedLine line) {
    /** Reads the value, and blames the line if that fails. */
    <T> T parse(Function<String, T> parser) throws BadFileException {
      try {
        return parser.apply(value);
      } catch (IllegalArgumentException e) {
        throw line.bad(PrintableText.of(key) + ": " + e.getMessage());
      }
    }

    List<String> items() {
      return Stream.of(value.split(",")).map(item -> unquoted(item.strip())).toList();
    }
  }

  /** The whole file, as a section with no name. There must be a line. */
  static QosPolicySection parse(List<NumberedLine> lines) throws BadFileException {
    Deque<QosPolicySection> open = new ArrayDeque<>();
    open.push(starting("", lines.getFirst()));
    for (int i = 0; i < lines.size(); i++) {
      NumberedLine line = lines.get(i);
      StringBuilder text = new StringBuilder(line.uncommented());
      while (text.charAt(text.length() - 1) == ','
          && !line.text().toLowerCase(Locale.ROOT).startsWith("use")
          && i + 1 < lines.size()) {
        text.append(lines.get(++i).uncommented());
      }
      String[] halves = text.toString().split(":", 2);
      String word = halves[0].strip().toLowerCase(Locale.ROOT);
      QosPolicySection current = open.getFirst();
      if (halves.length == 2) {
        current.fields.add(new Field(word, unquoted(halves[1].strip()), line));
      } else if (open.size() > 1 && word.equals("end-" + current.name)) {
        open.pop();
      } else if (word.startsWith("end-") || !word.matches("[a-z0-9-]+")) {
        throw line.bad(
            "expected %s, not %s"
                .formatted(
                    open.size() > 1 ? "KEY: VALUE or end-" + current.name : "a section's name",
                    PrintableText.quoted(line.uncommented())));
      } else {
        open.push(starting(word, line));
        current.sections.add(open.getFirst());
      }
    }
    if (open.size() > 1) {
      throw open.getFirst().line.bad("this section has no end-" + open.getFirst().name);
    }
    return open.getFirst();
  }

  private static QosPolicySection starting(String name, NumberedLine line) {
    return new QosPolicySection(name, line, new ArrayList<>(), new ArrayList<>());
  }

  private static String unquoted(String text) {
    return text.replaceFirst("^\"([^\"]*)\"$", "$1");
  }

  /** Refuses any section or field but these. */
  void allow(List<String> sectionNames, List<String> keys) throws BadFileException {
    for (QosPolicySection section : sections) {
      if (!sectionNames.contains(section.name)) {
        throw misplaced(section.line, section.name, sectionNames, keys);
      }
    }
    for (Field field : fields) {
      if (!keys.contains(field.key)) {
        throw misplaced(field.line, field.key + ":", sectionNames, keys);
      }
    }
  }

  private static BadFileException misplaced(
      NumberedLine line, String found, List<String> sectionNames, List<String> keys) {
    return line.bad(
        "%s cannot be here; use %s"
            .formatted(
                PrintableText.quoted(found),
                Stream.concat(sectionNames.stream(), keys.stream().map(key -> key + ":"))
                    .collect(joining(" "))));
  }

  List<QosPolicySection> sections(String wanted) {
    return sections.stream().filter(section -> section.name.equals(wanted)).toList();
  }

  List<Field> fields(String key) {
    return fields.stream().filter(field -> field.key.equals(key)).toList();
  }

  /** A field that may come at most once. */
  @Nullable Field optional(String key) throws BadFileException {
    List<Field> found = fields(key);
    if (found.size() > 1) {
      throw found.get(1).line.bad("this %s has '%s' twice".formatted(name, key));
    }
    return found.isEmpty() ? null : found.getFirst();
  }

  Field required(String key) throws BadFileException {
    Field field = optional(key);
    if (field == null) {
      throw line.bad("this %s has no '%s:'".formatted(name, key));
    }
    return field;
  }
}
