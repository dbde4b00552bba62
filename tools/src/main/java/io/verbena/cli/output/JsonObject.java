package io.verbena.cli.output;

import java.lang.reflect.RecordComponent;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The fields of a JSON object, in order. {@link JsonOutput} says how values are written. */
public final class JsonObject {
  final Map<Object, @Nullable Object> fields = new LinkedHashMap<>();

  public JsonObject put(String name, @Nullable Object value) {
    fields.put(name, value);
    return this;
  }

  /** Adds an array with an object for each item. */
  public <T> JsonObject put(String name, List<T> items, Function<T, JsonObject> form) {
    return put(name, items.stream().map(form).toList());
  }

  public JsonObject putUnlessEmpty(String name, String text) {
    return text.isEmpty() ? this : put(name, text);
  }

  /** Adds a record's components, with their names in snake case. */
  public JsonObject putComponents(Record record) {
    for (RecordComponent component : record.getClass().getRecordComponents()) {
      String name = component.getName().replaceAll("[A-Z]", "_$0").toLowerCase(Locale.ROOT);
      try {
        put(name, component.getAccessor().invoke(record));
      } catch (ReflectiveOperationException e) {
        throw new IllegalStateException(e);
      }
    }
    return this;
  }
}
