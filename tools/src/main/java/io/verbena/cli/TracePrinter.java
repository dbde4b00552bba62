package io.verbena.cli;

import io.verbena.cli.output.JsonObject;
import io.verbena.cli.output.JsonOutput;
import io.verbena.trace.HumanFormat;
import io.verbena.trace.PacketAddresses;
import io.verbena.trace.TraceEvent;
import io.verbena.trace.TracedPacket;
import io.verbena.trace.explain.ConnectionReport;
import io.verbena.trace.explain.EventAnnotation;
import io.verbena.trace.explain.TraceFinding;
import java.io.PrintWriter;
import java.time.Instant;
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

  /** Lines wait here, since a write for each would take longer than all the rest. */
  private final StringBuilder lines = new StringBuilder();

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
      if (event instanceof TracedPacket packet) {
        fields.put("copy", packet.isCopy());
        fields.put("resent", mark == EventAnnotation.RESENT);
      }
      println(JsonOutput.oneLine(fields));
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
            + (packet.isCopy() ? " [copy]" : "")
            + (mark == EventAnnotation.RESENT ? " [sent again]" : ""));
  }

  private static String pad(String text, int width) {
    return " ".repeat(Math.max(0, width - text.length())) + text;
  }

  void print(ConnectionReport report) {
    if (json) {
      println(JsonOutput.oneLine(toJson(report)));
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

  private static JsonObject toJson(ConnectionReport report) {
    return new JsonObject()
        .put("connection", report.connection())
        .put("packets", report.packets())
        .put("resent", report.resent())
        .put("findings", report.findings(), TracePrinter::toJson);
  }

  private static JsonObject toJson(TraceFinding finding) {
    JsonObject fields =
        new JsonObject()
            .put("cause", finding.cause())
            .put("severity", finding.severity().toString())
            .put("count", finding.count());
    if (finding.frame() != 0) {
      fields.put("frame", finding.frame());
    }
    return fields.put("text", finding.text());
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

  private void println(String line) {
    lines.append(line).append(System.lineSeparator());
    if (lines.length() >= BATCH) {
      flush();
    }
  }

  void flush() {
    out.append(lines);
    lines.setLength(0);
    // picocli's writer hides the errors of the stream under it.
    closed = out.checkError() || System.out.checkError();
  }

  /** Whether the reader of the output has gone, as {@code head} does. */
  boolean isClosed() {
    return closed;
  }
}
