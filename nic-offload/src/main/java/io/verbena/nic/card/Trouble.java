package io.verbena.nic.card;

import io.verbena.nic.text.Resource;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;

/** What a counter of something bad means, and where to look. */
public record Trouble(Kind kind, String meaning) {
  public enum Kind {
    DISCARD,
    PAUSE,
    CONGESTION,
    CRC,
    SEQUENCE,
    LINK,
    PCIE,
    PROGRAM
  }

  private static final Map<Pattern, Trouble> KNOWN = load();

  static Optional<Trouble> of(String counter) {
    String name = counter.substring(counter.indexOf('/') + 1);
    return KNOWN.entrySet().stream()
        .filter(entry -> entry.getKey().matcher(name).matches())
        .map(Map.Entry::getValue)
        .findFirst();
  }

  private static Map<Pattern, Trouble> load() {
    Map<Pattern, Trouble> known = new LinkedHashMap<>();
    for (String line : Resource.lines(Trouble.class, "trouble.txt")) {
      String[] words = line.split(" ", 3);
      known.put(Pattern.compile(words[1]), new Trouble(Kind.valueOf(words[0]), words[2]));
    }
    return known;
  }
}
