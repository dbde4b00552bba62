package io.verbena.nic.baseline;

import io.verbena.nic.cable.Cable;
import io.verbena.nic.caps.Capabilities;
import io.verbena.nic.caps.CapabilityDump;
import io.verbena.nic.card.Card;
import io.verbena.nic.card.Counters;
import io.verbena.nic.card.Link;
import io.verbena.nic.config.Configuration;
import io.verbena.nic.config.NvDatabase;
import java.io.IOException;
import java.time.Instant;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * What was read from one card, as the tools' own text. It is decoded only when asked for, so an old
 * baseline and a live card are always seen through the same decoders.
 *
 * @param source the card's or the file's name, for messages
 * @param card the name that finds the card again, if it was read live
 * @param failures why a topic could not be read, or not all of it
 */
public record Readings(
    String source,
    Optional<String> card,
    Optional<Instant> time,
    Map<Topic, String> texts,
    Map<Topic, String> failures) {

  private interface Decoder<T> {
    T decode() throws IOException;
  }

  /** Files a text under each topic that it has. */
  public static Readings recognise(String source, String text) {
    return pasted(
        source, text, Stream.of(Topic.values()).filter(topic -> topic.isIn(text)).toList());
  }

  public static Readings pasted(String source, String text, List<Topic> topics) {
    Map<Topic, String> texts = new EnumMap<>(Topic.class);
    topics.forEach(topic -> texts.put(topic, text));
    return new Readings(source, Optional.empty(), Optional.empty(), texts, Map.of());
  }

  /** These readings, and more of the same card. */
  public Readings and(Readings more) {
    Map<Topic, String> all = new TreeMap<>(texts);
    more.texts.forEach(
        (topic, text) -> all.merge(topic, text, (first, second) -> first + "\n" + second));
    Map<Topic, String> failed = new TreeMap<>(more.failures);
    failed.putAll(failures);
    return new Readings(
        source + " and " + more.source, card.or(more::card), time.or(more::time), all, failed);
  }

  /** Fails if a topic cannot be decoded. */
  public void check() throws IOException {
    for (Topic topic : texts.keySet()) {
      check(topic);
    }
  }

  /** These readings, with each topic that cannot be decoded among the failures. */
  public Readings decodable() {
    Map<Topic, String> good = new TreeMap<>(texts);
    Map<Topic, String> failed = new TreeMap<>(failures);
    for (Topic topic : texts.keySet()) {
      try {
        check(topic);
      } catch (IOException e) {
        good.remove(topic);
        failed.put(topic, String.valueOf(e.getMessage()));
      }
    }
    return new Readings(source, card, time, good, failed);
  }

  private void check(Topic topic) throws IOException {
    if (topic == Topic.COUNTERS) {
      anyCounters();
    } else {
      Facts.of(this, Set.of(topic));
    }
  }

  public boolean has(Topic topic) {
    return texts.containsKey(topic);
  }

  public List<Card> cards() throws IOException {
    return decode(() -> Card.all(text(Topic.SYSFS)), Topic.SYSFS);
  }

  public Link link() throws IOException {
    return decode(
        () -> Link.parse(text(Topic.SYSFS), text(Topic.LINK) + "\n" + text(Topic.COUNTERS)),
        Topic.LINK,
        Topic.SYSFS);
  }

  public Capabilities capabilities() throws IOException {
    return decode(() -> CapabilityDump.parse(text(Topic.CAPS)), Topic.CAPS);
  }

  public Cable cable() throws IOException {
    return decode(() -> Cable.parse(text(Topic.CABLE)), Topic.CABLE);
  }

  public Configuration configuration(NvDatabase.Source database) throws IOException {
    return decode(() -> Configuration.parse(text(Topic.CONFIG), database), Topic.CONFIG);
  }

  public Counters counters() throws IOException {
    Counters counters = anyCounters();
    if (counters.values().isEmpty()) {
      throw new IOException(
          source + ": " + failures.getOrDefault(Topic.COUNTERS, "There are no counters in it."));
    }
    return counters;
  }

  Counters anyCounters() throws IOException {
    return decode(
        () -> Counters.parse(text(Topic.COUNTERS), text(Topic.SYSFS)), Topic.COUNTERS, Topic.SYSFS);
  }

  /** The text of a topic, or an empty one. */
  public String text(Topic topic) {
    return texts.getOrDefault(topic, "");
  }

  /** Decodes if any of the topics is here, and names the source in each error. */
  private <T> T decode(Decoder<T> decoder, Topic... topics) throws IOException {
    if (Stream.of(topics).noneMatch(this::has)) {
      String wanted =
          Stream.of(topics).map(Topic::description).collect(Collectors.joining(", and no "));
      throw new IOException(
          source + ": " + failures.getOrDefault(topics[0], "It has no " + wanted + "."));
    }
    try {
      return decoder.decode();
    } catch (IOException e) {
      throw new IOException(source + ": " + e.getMessage(), e);
    }
  }
}
