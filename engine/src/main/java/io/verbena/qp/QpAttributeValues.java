package io.verbena.qp;

import io.verbena.verbs.Attribute;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** The values of a queue pair's attributes. Immutable. */
public final class QpAttributeValues {
  public static final QpAttributeValues NONE = new QpAttributeValues(Map.of());

  private final Map<Attribute<?>, Object> values;

  private QpAttributeValues(Map<Attribute<?>, Object> values) {
    this.values = values;
  }

  public QpAttributeValues with(List<Attribute.Value<?>> changes) {
    Map<Attribute<?>, Object> changed = new HashMap<>(values);
    for (Attribute.Value<?> change : changes) {
      Object value = change.value();
      changed.put(change.attribute(), value instanceof Set<?> set ? Set.copyOf(set) : value);
    }
    return new QpAttributeValues(Map.copyOf(changed));
  }

  QpAttributeValues without(Attribute<?> attribute) {
    Map<Attribute<?>, Object> rest = new HashMap<>(values);
    return rest.remove(attribute) == null ? this : new QpAttributeValues(Map.copyOf(rest));
  }

  @SuppressWarnings("unchecked") // Attribute.Value ties each value to its attribute's type.
  public <T> Optional<T> find(Attribute<T> attribute) {
    return Optional.ofNullable((T) values.get(attribute));
  }

  /** The value of an attribute that the present state requires. */
  public <T> T get(Attribute<T> attribute) {
    return find(attribute).orElseThrow();
  }
}
