package io.verbena.connectx.baseline;

import io.verbena.connectx.cable.CableModule;
import io.verbena.connectx.caps.CapabilityDump;
import io.verbena.connectx.card.CardIdentity;
import io.verbena.connectx.card.NicCounterSample;
import io.verbena.connectx.card.NicLink;
import io.verbena.connectx.config.NvConfiguration;
import io.verbena.connectx.config.NvDatabase;
import io.verbena.nic.caps.HcaCapabilities;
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
 * @param failures why a kind of reading could not be read, or not all of it
 */
public record CardReadings(
    String source,
    Optional<String> card,
    Optional<Instant> time,
    Map<ReadingKind, String> texts,
    Map<ReadingKind, String> failures) {

  private interface Decoder<T> {
    T decode() throws IOException;
  }

  /** Files a text under each kind of reading that it has. */
  public static CardReadings recognise(String source, String text) {
    return pasted(
        source, text, Stream.of(ReadingKind.values()).filter(kind -> kind.isIn(text)).toList());
  }

  public static CardReadings pasted(String source, String text, List<ReadingKind> kinds) {
    Map<ReadingKind, String> texts = new EnumMap<>(ReadingKind.class);
    kinds.forEach(kind -> texts.put(kind, text));
    return new CardReadings(source, Optional.empty(), Optional.empty(), texts, Map.of());
  }

  /** These readings, and more of the same card. */
  public CardReadings and(CardReadings more) {
    Map<ReadingKind, String> all = new TreeMap<>(texts);
    more.texts.forEach(
        (kind, text) -> all.merge(kind, text, (first, second) -> first + "\n" + second));
    Map<ReadingKind, String> failed = new TreeMap<>(more.failures);
    failed.putAll(failures);
    return new CardReadings(
        source + " and " + more.source, card.or(more::card), time.or(more::time), all, failed);
  }

  /** Fails if a kind of reading cannot be decoded. */
  public void check() throws IOException {
    for (ReadingKind kind : texts.keySet()) {
      check(kind);
    }
  }

  /** These readings, with each kind of reading that cannot be decoded among the failures. */
  public CardReadings decodable() {
    Map<ReadingKind, String> good = new TreeMap<>(texts);
    Map<ReadingKind, String> failed = new TreeMap<>(failures);
    for (ReadingKind kind : texts.keySet()) {
      try {
        check(kind);
      } catch (IOException e) {
        good.remove(kind);
        failed.put(kind, String.valueOf(e.getMessage()));
      }
    }
    return new CardReadings(source, card, time, good, failed);
  }

  private void check(ReadingKind kind) throws IOException {
    if (kind == ReadingKind.COUNTERS) {
      anyCounters();
    } else {
      BaselineFacts.of(this, Set.of(kind));
    }
  }

  public boolean has(ReadingKind kind) {
    return texts.containsKey(kind);
  }

  public List<CardIdentity> cards() throws IOException {
    return decode(() -> CardIdentity.all(text(ReadingKind.SYSFS)), ReadingKind.SYSFS);
  }

  public NicLink link() throws IOException {
    return decode(
        () ->
            NicLink.parse(
                text(ReadingKind.SYSFS),
                text(ReadingKind.LINK) + "\n" + text(ReadingKind.COUNTERS)),
        ReadingKind.LINK,
        ReadingKind.SYSFS);
  }

  public HcaCapabilities capabilities() throws IOException {
    return decode(() -> CapabilityDump.parse(text(ReadingKind.CAPS)), ReadingKind.CAPS);
  }

  public CableModule cable() throws IOException {
    return decode(() -> CableModule.parse(text(ReadingKind.CABLE)), ReadingKind.CABLE);
  }

  public NvConfiguration configuration(NvDatabase.Source database) throws IOException {
    return decode(
        () -> NvConfiguration.parse(text(ReadingKind.CONFIG), database), ReadingKind.CONFIG);
  }

  public NicCounterSample counters() throws IOException {
    NicCounterSample counters = anyCounters();
    if (counters.values().isEmpty()) {
      throw new IOException(
          source
              + ": "
              + failures.getOrDefault(ReadingKind.COUNTERS, "There are no counters in it."));
    }
    return counters;
  }

  NicCounterSample anyCounters() throws IOException {
    return decode(
        () -> NicCounterSample.parse(text(ReadingKind.COUNTERS), text(ReadingKind.SYSFS)),
        ReadingKind.COUNTERS,
        ReadingKind.SYSFS);
  }

  /** The text of a kind of reading, or an empty one. */
  public String text(ReadingKind kind) {
    return texts.getOrDefault(kind, "");
  }

  /** Decodes if any of the kinds of reading is here, and names the source in each error. */
  private <T> T decode(Decoder<T> decoder, ReadingKind... kinds) throws IOException {
    if (Stream.of(kinds).noneMatch(this::has)) {
      String wanted =
          Stream.of(kinds).map(ReadingKind::description).collect(Collectors.joining(", and no "));
      throw new IOException(
          source + ": " + failures.getOrDefault(kinds[0], "It has no " + wanted + "."));
    }
    try {
      return decoder.decode();
    } catch (IOException e) {
      throw new IOException(source + ": " + e.getMessage(), e);
    }
  }
}
