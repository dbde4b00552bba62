package io.verbena.connectx.card;

import io.verbena.nic.caps.BundledTable;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;

/** What a counter of something bad means, and where to look. */
public record ErrorCounterAdvice(Kind kind, String meaning) {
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

  private static final Map<Pattern, ErrorCounterAdvice> KNOWN = load();

  static Optional<ErrorCounterAdvice> of(String counter) {
    String name = counter.substring(counter.indexOf('/') + 1);
    return KNOWN.entrySet().stream()
        .filter(entry -> entry.getKey().matcher(name).matches())
        .map(Map.Entry::getValue)
        .findFirst();
  }

  private static Map<Pattern, ErrorCounterAdvice> load() {
    Map<Pattern, ErrorCounterAdvice> known = new LinkedHashMap<>();
    for (String line : BundledTable.lines(ErrorCounterAdvice.class, "trouble.txt")) {
      String[] words = line.split(" ", 3);
      known.put(
          Pattern.compile(words[1]), new ErrorCounterAdvice(Kind.valueOf(words[0]), words[2]));
    }
    return known;
  }
}
