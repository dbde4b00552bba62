package io.verbena.connectx.baseline;

import io.verbena.connectx.card.ErrorCounterAdvice;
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

/**
 * How a card differs from its baseline.
 *
 * @param notCompared the kinds of reading that only one side has
 */
public record BaselineDrift(
    List<Difference> differences, List<ReadingKind> compared, List<ReadingKind> notCompared) {
  /** A side that lacks the fact is empty. */
  public record Difference(
      String name, Optional<String> before, Optional<String> after, Optional<String> meaning) {}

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
            new Difference(
                kind.toString(),
                Optional.of("read"),
                Optional.of("unreadable"),
                Optional.of(after.failures().get(kind))));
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
      NicCounterSample earlier = old.anyCounters();
      NicCounterSample later = now.anyCounters();
      differences.addAll(trouble(earlier, later));
      gone(earlier, later).ifPresent(differences::add);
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
        .map(
            name ->
                new Difference(
                    name,
                    Optional.ofNullable(before.get(name)),
                    Optional.ofNullable(after.get(name)),
                    Optional.empty()))
        .toList();
  }

  /** A file that was cut short must not pass as no drift. */
  private static Optional<Difference> gone(NicCounterSample before, NicCounterSample after) {
    List<String> names = before.troubleAbsentFrom(after);
    return names.stream()
        .findFirst()
        .map(
            first ->
                new Difference(
                    "counters.missing",
                    Optional.of("0"),
                    Optional.of(Integer.toString(names.size())),
                    Optional.of(
                        "Counters of trouble, such as %s, are gone. The file is cut short, or the driver has changed."
                            .formatted(first))));
  }

  private static List<Difference> trouble(NicCounterSample before, NicCounterSample after) {
    return after.since(before, Optional.empty()).stream()
        .filter(counter -> counter.trouble().isPresent())
        .map(
            counter ->
                new Difference(
                    "counters." + counter.name(),
                    Optional.ofNullable(before.values().get(counter.name()))
                        .map(BigInteger::toString),
                    Optional.of(counter.value().toString()),
                    counter.trouble().map(ErrorCounterAdvice::meaning)))
        .toList();
  }
}
