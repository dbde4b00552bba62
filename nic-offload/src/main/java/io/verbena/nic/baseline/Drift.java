package io.verbena.nic.baseline;

import io.verbena.nic.card.Counters;
import io.verbena.nic.card.Trouble;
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
 * @param notCompared the topics that only one side has
 */
public record Drift(List<Difference> differences, List<Topic> compared, List<Topic> notCompared) {
  /** A side that lacks the fact is empty. */
  public record Difference(
      String name, Optional<String> before, Optional<String> after, Optional<String> meaning) {}

  public static Drift between(Readings before, Readings after) throws IOException {
    List<Difference> differences = new ArrayList<>();
    Set<Topic> common = EnumSet.noneOf(Topic.class);
    List<Topic> oneSided = new ArrayList<>();
    for (Topic topic : Topic.values()) {
      if (before.has(topic) && after.has(topic)) {
        common.add(topic);
      } else if (before.has(topic) && after.failures().containsKey(topic)) {
        // A cable that was pulled out must not pass as no drift.
        differences.add(
            new Difference(
                topic.toString(),
                Optional.of("read"),
                Optional.of("unreadable"),
                Optional.of(after.failures().get(topic))));
      } else if (before.has(topic) || after.has(topic)) {
        oneSided.add(topic);
      }
    }
    if (common.isEmpty() && differences.isEmpty()) {
      throw new IOException(
          "There is nothing to compare: %s has %s, and %s has %s."
              .formatted(
                  before.source(),
                  Topic.names(before.texts().keySet()),
                  after.source(),
                  Topic.names(after.texts().keySet())));
    }
    Readings old = only(before, common);
    Readings now = only(after, common);
    differences.addAll(facts(Facts.of(old, common), Facts.of(now, common)));
    if (common.contains(Topic.COUNTERS) || common.contains(Topic.SYSFS)) {
      Counters earlier = old.anyCounters();
      Counters later = now.anyCounters();
      differences.addAll(trouble(earlier, later));
      gone(earlier, later).ifPresent(differences::add);
    }
    return new Drift(differences, List.copyOf(common), oneSided);
  }

  private static Readings only(Readings readings, Set<Topic> topics) {
    Map<Topic, String> texts = new TreeMap<>(readings.texts());
    texts.keySet().retainAll(topics);
    return new Readings(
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
  private static Optional<Difference> gone(Counters before, Counters after) {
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

  private static List<Difference> trouble(Counters before, Counters after) {
    return after.since(before, Optional.empty()).stream()
        .filter(counter -> counter.trouble().isPresent())
        .map(
            counter ->
                new Difference(
                    "counters." + counter.name(),
                    Optional.ofNullable(before.values().get(counter.name()))
                        .map(BigInteger::toString),
                    Optional.of(counter.value().toString()),
                    counter.trouble().map(Trouble::meaning)))
        .toList();
  }
}
