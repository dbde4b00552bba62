package io.verbena.cli.nic;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParseException;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.io.JsonEOFException;
import io.verbena.cli.output.JsonObject;
import io.verbena.cli.output.JsonOutput;
import io.verbena.cli.output.TextTable;
import io.verbena.connectx.baseline.CardReadings;
import io.verbena.connectx.baseline.ReadingKind;
import io.verbena.connectx.text.PastedText;
import java.io.IOException;
import java.io.Writer;
import java.time.Instant;
import java.time.format.DateTimeParseException;
import java.util.EnumMap;
import java.util.Map;
import java.util.Optional;
import java.util.StringJoiner;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A baseline as JSON: for each topic, the lines that the card's tools printed. */
final class NicSnapshotFile {
  private static final String FORMAT = "verbena-nic-snapshot";
  private static final int VERSION = 1;

  private NicSnapshotFile() {}

  static boolean recognises(String text) {
    return text.contains('"' + FORMAT + '"');
  }

  static void print(Writer out, CardReadings readings) throws IOException {
    JsonObject texts = new JsonObject();
    readings.texts().forEach((topic, text) -> texts.put(topic.toString(), PastedText.lines(text)));
    JsonObject snapshot =
        new JsonObject()
            .put("format", FORMAT)
            .put("version", VERSION)
            .put("card", readings.card())
            .put("time", readings.time().map(Instant::toString))
            .put("readings", texts)
            .put("failures", readings.failures());
    out.append(JsonOutput.indented(snapshot)).append('\n').flush();
  }

  static CardReadings parse(String source, String text) throws IOException {
    // A prompt may stand above it.
    String object =
        PastedText.lines(text).stream()
            .dropWhile(line -> !line.startsWith("{"))
            .collect(Collectors.joining("\n"));
    try (JsonParser json = new JsonFactory().createParser(object)) {
      return read(source, json);
    } catch (JsonProcessingException | DateTimeParseException e) {
      String cause =
          e instanceof JsonEOFException
              ? "it is cut short"
              : PastedText.quoted(TextTable.printable(String.valueOf(e.getMessage())));
      throw new IOException("%s: The snapshot is damaged: %s.".formatted(source, cause), e);
    }
  }

  private static CardReadings read(String source, JsonParser json) throws IOException {
    Optional<String> version = Optional.empty();
    Optional<String> card = Optional.empty();
    Optional<Instant> time = Optional.empty();
    Map<ReadingKind, String> texts = Map.of();
    Map<ReadingKind, String> failures = Map.of();
    expect(json, JsonToken.START_OBJECT);
    while (json.nextToken() == JsonToken.FIELD_NAME) {
      switch (json.currentName()) {
        case "version" -> {
          version = scalar(json);
          requireKnown(source, version);
        }
        case "card" -> card = scalar(json).map(TextTable::printable);
        case "time" -> time = scalar(json).map(Instant::parse);
        case "readings" -> texts = byTopic(json);
        case "failures" -> failures = byTopic(json);
        default -> {
          json.nextToken();
          json.skipChildren();
        }
      }
    }
    requireKnown(source, version);
    return new CardReadings(source, card, time, texts, failures);
  }

  private static void requireKnown(String source, Optional<String> version) throws IOException {
    if (!version.equals(Optional.of(Integer.toString(VERSION)))) {
      throw new IOException(
          "%s: The snapshot has version %s, and this Verbena reads version %d."
              .formatted(source, TextTable.printable(version.orElse("none")), VERSION));
    }
  }

  /** Texts, whole or as lines. A topic that a later Verbena added is passed over. */
  private static Map<ReadingKind, String> byTopic(JsonParser json) throws IOException {
    Map<ReadingKind, String> texts = new EnumMap<>(ReadingKind.class);
    expect(json, JsonToken.START_OBJECT);
    while (json.nextToken() == JsonToken.FIELD_NAME) {
      String name = json.currentName();
      StringJoiner text = new StringJoiner("\n");
      if (json.nextToken() == JsonToken.START_ARRAY) {
        while (json.nextToken() == JsonToken.VALUE_STRING) {
          text.add(json.getText());
        }
        require(json, JsonToken.END_ARRAY);
      } else {
        require(json, JsonToken.VALUE_STRING);
        text.add(TextTable.printable(json.getText()));
      }
      Stream.of(ReadingKind.values())
          .filter(topic -> topic.toString().equals(name))
          .forEach(topic -> texts.put(topic, text.toString()));
    }
    return texts;
  }

  private static Optional<String> scalar(JsonParser json) throws IOException {
    if (json.nextToken().isStructStart()) {
      throw new JsonParseException(json, "expected a single value");
    }
    return Optional.ofNullable(json.getValueAsString());
  }

  private static void expect(JsonParser json, JsonToken token) throws IOException {
    json.nextToken();
    require(json, token);
  }

  private static void require(JsonParser json, JsonToken token) throws IOException {
    if (!json.hasToken(token)) {
      throw new JsonParseException(json, "expected " + token);
    }
  }
}
