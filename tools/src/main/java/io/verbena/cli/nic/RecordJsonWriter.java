package io.verbena.cli.nic;

import com.fasterxml.jackson.core.JsonGenerator;
import java.io.IOException;
import java.lang.reflect.RecordComponent;
import java.util.Collection;
import java.util.Locale;
import java.util.Optional;

/**
 * Writes the decoders' records as JSON: components in snake case, enums in lower case, and null for
 * what is empty.
 */
final class RecordJsonWriter {
  private RecordJsonWriter() {}

  /** Writes the components into the object that is open. */
  static void fields(JsonGenerator json, Record record) throws IOException {
    for (RecordComponent component : record.getClass().getRecordComponents()) {
      String name = component.getName().replaceAll("[A-Z]", "_$0").toLowerCase(Locale.ROOT);
      try {
        field(json, name, component.getAccessor().invoke(record));
      } catch (ReflectiveOperationException e) {
        throw new IllegalStateException(e);
      }
    }
  }

  static void field(JsonGenerator json, String name, Object value) throws IOException {
    json.writeFieldName(name);
    value(json, value);
  }

  private static void value(JsonGenerator json, Object value) throws IOException {
    switch (value) {
      case Optional<?> optional when optional.isPresent() -> value(json, optional.get());
      case Optional<?> _ -> json.writeNull();
      case Enum<?> constant -> json.writeString(constant.name().toLowerCase(Locale.ROOT));
      case Collection<?> items -> {
        json.writeStartArray();
        for (Object item : items) {
          value(json, item);
        }
        json.writeEndArray();
      }
      case Record record -> {
        json.writeStartObject();
        fields(json, record);
        json.writeEndObject();
      }
      default -> json.writeObject(value);
    }
  }
}
