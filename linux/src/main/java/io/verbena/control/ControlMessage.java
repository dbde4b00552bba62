package io.verbena.control;

import java.lang.reflect.ParameterizedType;
import java.lang.reflect.RecordComponent;
import java.lang.reflect.Type;
import java.net.InetAddress;
import java.net.ProtocolException;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Values as a list of words. A record is its components in order, so changing one changes the
 * protocol, and its package must be exported to this module. Null is the empty word. A list or map
 * starts with its size, unless it ends the message.
 */
public final class ControlMessage {
  final Deque<String> words = new ArrayDeque<>();

  ControlMessage(@Nullable Object... values) {
    for (int i = 0; i < values.length; i++) {
      add(values[i], i == values.length - 1);
    }
  }

  private void add(@Nullable Object value, boolean last) {
    switch (value) {
      case Record record -> {
        RecordComponent[] parts = record.getClass().getRecordComponents();
        for (int i = 0; i < parts.length; i++) {
          try {
            add(parts[i].getAccessor().invoke(record), last && i == parts.length - 1);
          } catch (ReflectiveOperationException e) {
            throw new LinkageError("Cannot read " + parts[i], e);
          }
        }
      }
      case Collection<?> items -> {
        if (!last) {
          add(items.size(), false);
        }
        items.forEach(item -> add(item, false));
      }
      case Map<?, ?> map -> add(map.entrySet(), last);
      case Map.Entry<?, ?> entry -> {
        add(entry.getKey(), false);
        add(entry.getValue(), false);
      }
      case Enum<?> constant -> words.add(constant.name());
      case Instant time -> add(time.toEpochMilli(), false);
      case InetAddress address -> words.add(address.getHostAddress());
      case null, default -> words.add(Objects.toString(value, ""));
    }
  }

  public boolean hasNext() {
    return !words.isEmpty();
  }

  /** Takes the next value. A record that ends in a list or map must end the message. */
  public <T> T next(Class<T> type) throws ProtocolException {
    try {
      return type.cast(Objects.requireNonNull(take(type, true)));
    } catch (ReflectiveOperationException | RuntimeException e) {
      throw new ProtocolException("The message holds no " + type.getSimpleName() + ": " + e);
    }
  }

  private @Nullable Object take(Type type, boolean last) throws ReflectiveOperationException {
    if (type instanceof ParameterizedType generic) {
      Type[] of = generic.getActualTypeArguments();
      List<@Nullable Object> list = new ArrayList<>();
      Map<@Nullable Object, @Nullable Object> map = new LinkedHashMap<>();
      for (int left = last ? 0 : Integer.parseInt(words.remove());
          last ? hasNext() : left-- > 0; ) {
        if (of.length == 1) {
          list.add(take(of[0], false));
        } else {
          map.put(take(of[0], false), take(of[1], false));
        }
      }
      return of.length == 1 ? list : map;
    }
    Class<?> plain = (Class<?>) type;
    RecordComponent[] parts = plain.getRecordComponents();
    // The empty word is also empty text, or the null of a record's first component.
    boolean nullable = parts == null ? plain != String.class : parts[0].getType().isPrimitive();
    if (nullable && words.element().isEmpty()) {
      words.remove();
      return null;
    }
    if (parts == null) {
      return parse(plain, words.remove());
    }
    @Nullable Object[] values = new Object[parts.length];
    for (int i = 0; i < parts.length; i++) {
      values[i] = take(parts[i].getGenericType(), last && i == parts.length - 1);
    }
    Class<?>[] types = Arrays.stream(parts).map(RecordComponent::getType).toArray(Class<?>[]::new);
    return plain.getConstructor(types).newInstance(values);
  }

  private static Object parse(Class<?> type, String word) {
    return switch (type.getSimpleName()) {
      case "String" -> word;
      case "boolean", "Boolean" -> Boolean.valueOf(word);
      case "int", "Integer" -> Integer.valueOf(word);
      case "long", "Long" -> Long.valueOf(word);
      case "double", "Double" -> Double.valueOf(word);
      case "Instant" -> Instant.ofEpochMilli(Long.parseLong(word));
      case "InetAddress" -> InetAddress.ofLiteral(word);
      default ->
          Arrays.stream(type.getEnumConstants())
              .filter(constant -> ((Enum<?>) constant).name().equals(word))
              .findAny()
              .orElseThrow();
    };
  }
}
