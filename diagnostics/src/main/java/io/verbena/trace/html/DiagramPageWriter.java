package io.verbena.trace.html;

import static java.util.Objects.requireNonNull;

import io.verbena.sm.text.PrintableText;
import io.verbena.trace.HumanFormat;
import io.verbena.trace.TracedPacket;
import io.verbena.trace.explain.ConnectionReport;
import io.verbena.trace.explain.EventAnnotation;
import io.verbena.trace.explain.TraceFinding;
import io.verbena.trace.explain.TraceFinding.Severity;
import java.io.IOException;
import java.io.InputStream;
import java.io.Writer;
import java.nio.charset.StandardCharsets;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/** Writes the HTML. All that comes from a trace goes through {@link #escape}. */
final class DiagramPageWriter {
  private static final int MAX_LIFELINES = 10;
  private static final String OTHERS = "others";

  private final Writer out;
  private final List<DiagramRow> rows;
  private final List<String> lifelines;
  private final Set<Long> frames = new HashSet<>();

  DiagramPageWriter(Writer out, List<DiagramRow> rows) {
    this.out = out;
    this.rows = rows;
    Set<String> hosts = new LinkedHashSet<>();
    for (DiagramRow row : rows) {
      if (row.event instanceof TracedPacket traced) {
        hosts.add(traced.ends().source());
        hosts.add(traced.ends().destination());
        frames.add(traced.frame().number());
      }
    }
    lifelines =
        hosts.size() <= MAX_LIFELINES
            ? List.copyOf(hosts)
            : Stream.concat(hosts.stream().limit(MAX_LIFELINES - 1), Stream.of(OTHERS)).toList();
  }

  void write(
      String title, List<String> notes, List<ConnectionReport> reports, long troubled, long healthy)
      throws IOException {
    print(
        """
        <!DOCTYPE html>
        <html lang="en"><head><meta charset="utf-8">
        <meta name="viewport" content="width=device-width, initial-scale=1">
        <meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
        <title>%1$s - verbena trace</title>
        <style>
        %2$s</style></head><body>
        <header><h1>%1$s</h1><p>%3$s</p></header>
        """,
        escape(title), style(), escape(String.join(" ", notes)));
    for (ConnectionReport report : reports) {
      write(report);
    }
    if (reports.size() < troubled + healthy) {
      print(
          "<p class=\"aside\">In all, %s had trouble and %,d had none.</p>\n",
          HumanFormat.count(troubled, "connection"), healthy);
    }
    writeDiagram();
    out.write("</body></html>\n");
  }

  private void write(ConnectionReport report) throws IOException {
    Severity worst =
        report.findings().stream()
            .map(TraceFinding::severity)
            .max(Comparator.naturalOrder())
            .orElse(Severity.NOTE);
    print(
        "<section class=\"%s\"><h2>%s <small>%s%s</small></h2>\n",
        worst,
        escape(report.connection()).replace("&lt;-&gt;", "⇄").replace("-&gt;", "→"),
        report.traffic(),
        report.isHealthy() ? ", no trouble" : "");
    for (TraceFinding finding : report.findings()) {
      String link = frames.contains(finding.frame()) ? " href=\"#f" + finding.frame() + "\"" : "";
      print(
          "<p><a class=\"%s\"%s>%s</a> %s</p>\n",
          finding.severity(),
          link,
          escape(finding.heading()),
          escape(finding.text()).replaceAll("`([^`]+)`", "<code>$1</code>"));
    }
    out.write("</section>\n");
  }

  private void writeDiagram() throws IOException {
    print(
        """
        <p class="aside legend"><b class="request">request</b> <b class="response">response</b>
        <b class="management">management</b> <b class="resent">sent again</b>
        <b class="trouble">trouble</b> Click an arrow for its fields.</p>
        <main style="min-width:%dpx"><div class="hosts line"><span>seconds</span><span>frame</span><div>
        """,
        Math.max(900, 140 * lifelines.size()));
    for (String host : lifelines) {
      print("<b style=\"left:%.2f%%\">%s</b>", place(host), escape(host));
    }
    out.write("</div></div>\n<div class=\"events\"><div class=\"lifelines\">");
    for (String host : lifelines) {
      print("<i style=\"left:%.2f%%\"></i>", place(host));
    }
    out.write("</div>\n");
    for (DiagramRow row : rows) {
      write(row);
    }
    out.write("</div></main>\n");
  }

  private void write(DiagramRow row) throws IOException {
    if (row.omitted > 0) {
      print("<p class=\"omitted\">%s left out</p>\n", HumanFormat.count(row.omitted, "event"));
    }
    String time = HumanFormat.seconds(rows.getFirst().event.time(), row.event.time());
    String summary = escape(row.event.summary());
    if (!(row.event instanceof TracedPacket traced)) {
      print(
          "<div class=\"line remark %s\"><span>%s</span><span></span><div><p>%s</p></div></div>\n",
          row.style(), time, summary);
      return;
    }
    double from = place(traced.ends().source());
    double to = place(traced.ends().destination());
    long frame = traced.frame().number();
    // A train is one frame with many packets, and an ID may be used once.
    print(
        "<details%s class=\"%s\">",
        frames.remove(frame) ? " id=\"f" + frame + "\"" : "", row.style());
    print("<summary class=\"line\"><span>%s</span><span>%d</span><div>", time, frame);
    double left = Math.min(from, to);
    // A label starts at its arrow's left end, or ends at its right end if that leaves more room.
    double right = 100 - Math.max(from, to);
    double inset = Math.min(left, right);
    print(
        "<p style=\"%s:%.2f%%;max-width:%.2f%%\">%s%s <em>%s</em></p>",
        left <= right + 1 ? "left" : "right",
        inset,
        97 - inset,
        row.mark == EventAnnotation.RESENT ? "sent again: " : "",
        summary,
        row.more());
    print(
        "<i class=\"%s\" style=\"left:%.2f%%;width:%.2f%%\"></i></div></summary><dl>",
        from == to ? "loop" : from < to ? "right" : "left", left, Math.abs(to - from));
    write(row.event.fields());
    out.write("</dl></details>\n");
  }

  private void write(Map<?, ?> fields) throws IOException {
    for (Map.Entry<?, ?> field : fields.entrySet()) {
      if (field.getValue() instanceof Map<?, ?> inner) {
        write(inner);
      } else if (field.getValue() != null && !Set.of("type", "summary").contains(field.getKey())) {
        print("<div><dt>%s<dd>%s</div>", field.getKey(), escape(field.getValue().toString()));
      }
    }
  }

  /** Where a host's lifeline is, in percent of the width. */
  private double place(String host) {
    int index = lifelines.contains(host) ? lifelines.indexOf(host) : lifelines.size() - 1;
    return 10 + 80.0 * index / Math.max(1, lifelines.size() - 1);
  }

  @SuppressWarnings("AnnotateFormatMethod") // The annotation is not on the class path.
  private void print(String format, Object... values) throws IOException {
    out.write(String.format(Locale.ROOT, format, values));
  }

  private static String escape(String text) {
    return PrintableText.of(text)
        .replace("&", "&amp;")
        .replace("<", "&lt;")
        .replace(">", "&gt;")
        .replace("\"", "&quot;");
  }

  private static String style() throws IOException {
    try (InputStream in =
        requireNonNull(DiagramPageWriter.class.getResourceAsStream("diagram.css"))) {
      return new String(in.readAllBytes(), StandardCharsets.UTF_8);
    }
  }
}
