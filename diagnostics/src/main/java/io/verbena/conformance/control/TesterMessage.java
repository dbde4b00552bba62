package io.verbena.conformance.control;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import java.net.ProtocolException;
import java.net.URLDecoder;
import java.net.URLEncoder;
import java.util.Base64;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/** One line: a verb, then {@code FIELD=value} words whose values are URL-encoded. */
public final class TesterMessage {
  private static final int QUOTED_CHARACTERS = 40;

  private final TesterCommand command;
  private final Map<TesterField, String> fields = new EnumMap<>(TesterField.class);

  public TesterMessage(TesterCommand command) {
    this.command = command;
  }

  static TesterMessage parse(String line) throws ProtocolException {
    String[] words = line.split(" ", -1);
    TesterMessage message = new TesterMessage(constant(TesterCommand.class, "Verb", words[0]));
    for (int i = 1; i < words.length; i++) {
      String[] parts = words[i].split("=", 2);
      try {
        message.with(
            constant(TesterField.class, "Field", parts[0]),
            parts.length == 1 ? "" : URLDecoder.decode(parts[1], UTF_8));
      } catch (IllegalArgumentException e) {
        throw new ProtocolException(parts[0] + " is not URL-encoded");
      }
    }
    return message;
  }

  public TesterCommand command() {
    return command;
  }

  public TesterMessage with(TesterField field, String text) {
    fields.put(field, text);
    return this;
  }

  public TesterMessage with(TesterField field, long number) {
    return with(field, Long.toString(number));
  }

  public TesterMessage with(TesterField field, Enum<?>... choices) {
    return with(field, Stream.of(choices).map(Enum::name).collect(joining(",")));
  }

  public TesterMessage with(TesterField field, byte[] bytes) {
    return with(field, Base64.getUrlEncoder().withoutPadding().encodeToString(bytes));
  }

  public boolean has(TesterField field) {
    return fields.containsKey(field);
  }

  public String text(TesterField field) throws ProtocolException {
    String text = fields.get(field);
    if (text == null) {
      throw new ProtocolException(command + " lacks " + field);
    }
    return text;
  }

  public long number(TesterField field) throws ProtocolException {
    String text = text(field);
    try {
      long number = Long.parseLong(text);
      if (number >= field.least && number <= field.most) {
        return number;
      }
    } catch (NumberFormatException _) {
      // Refused below, in the same words.
    }
    throw new ProtocolException(
        "%s is %s, not %d to %d".formatted(field, quoted(text), field.least, field.most));
  }

  public int integer(TesterField field) throws ProtocolException {
    return (int) number(field);
  }

  public <E extends Enum<E>> E choice(TesterField field, Class<E> type) throws ProtocolException {
    return constant(type, type.getSimpleName(), text(field));
  }

  /** An absent field is the empty set. */
  public <E extends Enum<E>> Set<E> choices(TesterField field, Class<E> type)
      throws ProtocolException {
    Set<E> choices = EnumSet.noneOf(type);
    for (String name : fields.getOrDefault(field, "").split(",", -1)) {
      if (!name.isEmpty()) {
        choices.add(constant(type, type.getSimpleName(), name));
      }
    }
    return choices;
  }

  public byte[] bytes(TesterField field) throws ProtocolException {
    try {
      return Base64.getUrlDecoder().decode(text(field));
    } catch (IllegalArgumentException e) {
      throw new ProtocolException(field + " is not Base64");
    }
  }

  private static <E extends Enum<E>> E constant(Class<E> type, String kind, String name)
      throws ProtocolException {
    try {
      return Enum.valueOf(type, name);
    } catch (IllegalArgumentException e) {
      throw new ProtocolException(quoted(name) + " is no " + kind);
    }
  }

  /** The other end's words go into logs, so only a few plain ones are kept. */
  private static String quoted(String text) {
    String start = text.substring(0, Math.min(text.length(), QUOTED_CHARACTERS));
    return "'" + start.replaceAll("[^ -~]", "?") + "'";
  }

  @Override
  public String toString() {
    StringBuilder line = new StringBuilder(command.name());
    fields.forEach(
        (field, text) ->
            line.append(' ').append(field).append('=').append(URLEncoder.encode(text, UTF_8)));
    return line.toString();
  }
}
