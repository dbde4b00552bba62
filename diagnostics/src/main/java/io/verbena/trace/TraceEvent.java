package io.verbena.trace;

import io.verbena.record.RecordingEntry;
import io.verbena.sm.text.PrintableText;
import java.time.Instant;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** One thing that happened: a packet, or what a recorded device or subnet manager said. */
public sealed interface TraceEvent permits TracedPacket, TraceEvent.Recorded {
  Instant time();

  /** One line for a person, which is safe on a terminal. */
  String summary();

  /** Its fields by their JSON names: strings, numbers, booleans, maps of these, and nulls. */
  Map<String, @Nullable Object> fields();

  /** An entry of a recording that is not a packet. */
  record Recorded(RecordingEntry.Event entry) implements TraceEvent {
    @Override
    public Instant time() {
      return entry.time();
    }

    @Override
    public String summary() {
      return PrintableText.of(entry.describe());
    }

    @Override
    public Map<String, @Nullable Object> fields() {
      return EventFields.of(this);
    }
  }
}
