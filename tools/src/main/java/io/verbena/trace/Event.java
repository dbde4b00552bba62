package io.verbena.trace;

import io.verbena.record.Entry;
import io.verbena.sm.text.Printable;
import java.time.Instant;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** One thing that happened: a packet, or what a recorded device or subnet manager said. */
public sealed interface Event permits TracedPacket, Event.Remark {
  Instant time();

  /** One line for a person, which is safe on a terminal. */
  String summary();

  /** Its fields by their JSON names: strings, numbers, booleans, maps of these, and nulls. */
  Map<String, @Nullable Object> fields();

  /** An entry of a recording that is not a packet. */
  record Remark(Entry.Event entry) implements Event {
    @Override
    public Instant time() {
      return entry.time();
    }

    @Override
    public String summary() {
      return Printable.of(entry.describe());
    }

    @Override
    public Map<String, @Nullable Object> fields() {
      return Fields.of(this);
    }
  }
}
