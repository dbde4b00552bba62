package io.verbena.connectx.baseline;

import io.verbena.connectx.card.NicCounter;
import io.verbena.connectx.card.NicCounterSample;
import java.io.IOException;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * How a card differs from its baseline.
 *
 * @param notCompared the kinds of reading that only one side has
 */
public record BaselineDrift(
    List<Difference> differences, List<ReadingKind> compared, List<ReadingKind> notCompared) {
  /** A side that lacks the fact is empty. */
  public record Difference(
      String name, Optional<String> before, Optional<String> after, Optional<String> meaning) {
    static Difference of(
        String name, @Nullable Object before, @Nullable Object after, @Nullable String meaning) {
      return new Difference(
          name,
          Optional.ofNullable(before).map(Object::toString),
          Optional.ofNullable(after).map(Object::toString),
          Optional.ofNullable(meaning));
    }
  }

  public static BaselineDrift between(CardReadings before, CardReadings after) throws IOException {
    List<Difference> differences = new ArrayList<>();
    Set<ReadingKind> common = EnumSet.noneOf(ReadingKind.class);
    List<ReadingKind> oneSided = new ArrayList<>();
    for (ReadingKind kind : ReadingKind.values()) {
      if (before.has(kind) && after.has(kind)) {
        common.add(kind);
      } else if (before.has(kind) && after.failures().containsKey(kind)) {
        // A cable that was pulled out must not pass as no drift.
        differences.add(
            Difference.of(kind.toString(), "read", "unreadable", after.failures().get(kind)));
      } else if (before.has(kind) || after.has(kind)) {
        oneSided.add(kind);
      }
    }
    if (common.isEmpty() && differences.isEmpty()) {
      throw new IOException(
          "There is nothing to compare: %s has %s, and %s has %s."
              .formatted(
                  before.source(),
                  ReadingKind.names(before.texts().keySet()),
                  after.source(),
                  ReadingKind.names(after.texts().keySet())));
    }
    CardReadings old = only(before, common);
    CardReadings now = only(after, common);
    differences.addAll(facts(BaselineFacts.of(old, common), BaselineFacts.of(now, common)));
    if (common.contains(ReadingKind.COUNTERS) || common.contains(ReadingKind.SYSFS)) {
      addTrouble(old.anyCounters(), now.anyCounters(), differences);
    }
    return new BaselineDrift(differences, List.copyOf(common), oneSided);
  }

  private static CardReadings only(CardReadings readings, Set<ReadingKind> kinds) {
    Map<ReadingKind, String> texts = new TreeMap<>(readings.texts());
    texts.keySet().retainAll(kinds);
    return new CardReadings(
        readings.source(), readings.card(), readings.time(), texts, readings.failures());
  }

  private static List<Difference> facts(Map<String, String> before, Map<String, String> after) {
    return Stream.concat(before.keySet().stream(), after.keySet().stream())
        .distinct()
        .filter(name -> !Objects.equals(before.get(name), after.get(name)))
        .map(name -> Difference.of(name, before.get(name), after.get(name), null))
        .toList();
  }

  private static void addTrouble(
      NicCounterSample before, NicCounterSample after, List<Difference> to) {
    for (NicCounter counter : after.since(before, Optional.empty())) {
      if (counter.trouble().isPresent()) {
        String meaning = counter.trouble().get().meaning();
        BigInteger earlier = before.values().get(counter.name());
        to.add(Difference.of("counters." + counter.name(), earlier, counter.value(), meaning));
      }
    }
    // A file that was cut short must not pass as no drift.
    List<String> gone = before.troubleAbsentFrom(after);
    if (!gone.isEmpty()) {
      String meaning =
          "Counters of trouble, such as %s, are gone. The file is cut short, or the driver has changed."
              .formatted(gone.getFirst());
      to.add(Difference.of("counters.missing", 0, gone.size(), meaning));
    }
  }
}
