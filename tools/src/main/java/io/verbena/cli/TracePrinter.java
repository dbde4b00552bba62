package io.verbena.cli;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import io.verbena.trace.HumanFormat;
import io.verbena.trace.PacketAddresses;
import io.verbena.trace.TraceEvent;
import io.verbena.trace.TracedPacket;
import io.verbena.trace.explain.ConnectionReport;
import io.verbena.trace.explain.EventAnnotation;
import io.verbena.trace.explain.TraceFinding;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.io.UncheckedIOException;
import java.math.BigDecimal;
import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Prints the events and the reports of a trace, as text or as lines of JSON. */
final class TracePrinter {
  private static final int BATCH = 1 << 15;
  private static final int MAX_HEALTHY = 20;
  private static final int WIDTH = 96;

  private final PrintWriter out;
  private final boolean json;
  private final JsonFactory factory = new JsonFactory();

  /** Lines wait here, since a write for each would take longer than all the rest. */
  private final StringWriter lines = new StringWriter();

  private @Nullable Instant start;
  private int hostWidth;
  private long healthy;
  private long troubled;
  private boolean closed;

  TracePrinter(PrintWriter out, boolean json) {
    this.out = out;
    this.json = json;
  }

  void print(TraceEvent event, EventAnnotation mark) {
    if (json) {
      Map<String, @Nullable Object> fields = event.fields();
      if (event instanceof TracedPacket) {
        fields.put("resent", mark == EventAnnotation.RESENT);
      }
      printJson(fields);
      return;
    }
    start = start == null ? event.time() : start;
    String time = pad(HumanFormat.seconds(start, event.time()), 11);
    if (!(event instanceof TracedPacket packet)) {
      println(pad("", 7) + time + "  " + event.summary());
      return;
    }
    PacketAddresses ends = packet.ends();
    hostWidth = Math.max(hostWidth, Math.max(ends.source().length(), ends.destination().length()));
    String way =
        switch (packet.origin()) {
          case CAPTURED -> "  ";
          case SENT -> "  tx ";
          case RECEIVED -> "  rx ";
        };
    println(
        pad(Long.toString(packet.frame().number()), 7)
            + time
            + way
            + pad(ends.source(), hostWidth)
            + " -> "
            + ends.destination()
            + " ".repeat(hostWidth - ends.destination().length() + 2)
            + event.summary()
            + (mark == EventAnnotation.RESENT ? " [sent again]" : ""));
  }

  private static String pad(String text, int width) {
    return " ".repeat(Math.max(0, width - text.length())) + text;
  }

  void print(ConnectionReport report) {
    if (json) {
      printJson(fieldsOf(report));
    } else if (!report.isHealthy()) {
      troubled++;
      printText(report, "");
    } else if (++healthy <= MAX_HEALTHY) {
      printText(report, ", no trouble");
    }
  }

  private void printText(ConnectionReport report, String verdict) {
    println(report.connection() + ": " + report.traffic() + verdict);
    for (TraceFinding finding : report.findings()) {
      println("  " + finding.severity() + ": " + finding.heading());
      Matcher line = Pattern.compile("\\S.{0," + WIDTH + "}(?= |$)|\\S+").matcher(finding.text());
      line.results().forEach(part -> println("    " + part.group()));
    }
  }

  private static Map<String, Object> fieldsOf(ConnectionReport report) {
    List<Map<String, Object>> findings = new ArrayList<>();
    for (TraceFinding finding : report.findings()) {
      Map<String, Object> fields = new LinkedHashMap<>();
      fields.put("cause", finding.cause().name().toLowerCase(Locale.ROOT));
      fields.put("severity", finding.severity().toString());
      fields.put("count", finding.count());
      if (finding.frame() != 0) {
        fields.put("frame", finding.frame());
      }
      fields.put("text", finding.text());
      findings.add(fields);
    }
    Map<String, Object> fields = new LinkedHashMap<>();
    fields.put("connection", report.connection());
    fields.put("packets", report.packets());
    fields.put("resent", report.resent());
    fields.put("findings", findings);
    return fields;
  }

  void printTotals() {
    if (json) {
      return;
    }
    String all = HumanFormat.count(healthy + troubled, "connection");
    if (troubled > 0) {
      println("Trouble on %,d of %s.".formatted(troubled, all));
    } else {
      println(
          healthy == 0 ? "There is no connection in this trace." : "All is well on " + all + ".");
    }
  }

  private void printJson(Map<String, ?> fields) {
    try (JsonGenerator generator = factory.createGenerator(lines)) {
      write(generator, fields);
    } catch (IOException e) {
      throw new UncheckedIOException("A StringWriter failed", e);
    }
    println("");
  }

  private static void write(JsonGenerator json, @Nullable Object value) throws IOException {
    switch (value) {
      case Map<?, ?> fields -> {
        json.writeStartObject();
        for (Map.Entry<?, ?> field : fields.entrySet()) {
          json.writeFieldName(String.valueOf(field.getKey()));
          write(json, field.getValue());
        }
        json.writeEndObject();
      }
      case List<?> items -> {
        json.writeStartArray();
        for (Object item : items) {
          write(json, item);
        }
        json.writeEndArray();
      }
      case BigDecimal number -> json.writeNumber(number.toPlainString());
      case null, default -> json.writeObject(value);
    }
  }

  private void println(String line) {
    lines.append(line).append(System.lineSeparator());
    if (lines.getBuffer().length() >= BATCH) {
      flush();
    }
  }

  void flush() {
    out.append(lines.getBuffer());
    lines.getBuffer().setLength(0);
    // picocli's writer hides the errors of the stream under it.
    closed = out.checkError() || System.out.checkError();
  }

  /** Whether the reader of the output has gone, as {@code head} does. */
  boolean isClosed() {
    return closed;
  }
}
