package io.verbena.qp;

import io.verbena.verbs.Attribute;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** The values of a queue pair's attributes. Immutable. */
public final class Attributes {
  public static final Attributes NONE = new Attributes(Map.of());

  private final Map<Attribute<?>, Object> values;

  private Attributes(Map<Attribute<?>, Object> values) {
    this.values = values;
  }

  public Attributes with(List<Attribute.Value<?>> changes) {
    Map<Attribute<?>, Object> changed = new HashMap<>(values);
    for (Attribute.Value<?> change : changes) {
      Object value = change.value();
      changed.put(change.attribute(), value instanceof Set<?> set ? Set.copyOf(set) : value);
    }
    return new Attributes(Map.copyOf(changed));
  }

  Attributes without(Attribute<?> attribute) {
    Map<Attribute<?>, Object> rest = new HashMap<>(values);
    return rest.remove(attribute) == null ? this : new Attributes(Map.copyOf(rest));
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
