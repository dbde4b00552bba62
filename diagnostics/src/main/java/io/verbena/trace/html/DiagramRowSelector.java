package io.verbena.trace.html;

import io.verbena.trace.TraceEvent;
import io.verbena.trace.explain.ConnectionReport;
import io.verbena.trace.explain.EventAnnotation;
import java.io.IOException;
import java.io.Writer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Chooses the rows of a trace that its sequence diagram shows, in bounded memory: its start, its
 * end, and what lies round each trouble.
 */
public final class DiagramRowSelector {
  private static final int START = 500;
  private static final int AROUND_TROUBLE = 12;
  private static final int END = 50;
  private static final int MAX_ROWS = 3000;
  private static final int MAX_REPORTS = 200;

  private final List<DiagramRow> rows = new ArrayList<>();

  /** The rows since the last that was kept, which later trouble or the end may yet need. */
  private final ArrayDeque<DiagramRow> recent = new ArrayDeque<>();

  private final List<ConnectionReport> reports = new ArrayList<>();
  private @Nullable DiagramRow latest;
  private int wanted = START;
  private long omitted;
  private long healthy;
  private long troubled;

  public void add(TraceEvent event, EventAnnotation mark) {
    if (latest != null && latest.merge(event, mark)) {
      return;
    }
    latest = new DiagramRow(event, mark);
    recent.add(latest);
    if (mark != EventAnnotation.ORDINARY && rows.size() < MAX_ROWS) {
      wanted = Math.max(wanted, AROUND_TROUBLE);
    }
    if (wanted > 0) {
      wanted--;
      keepRecent(AROUND_TROUBLE);
    } else if (recent.size() > END) {
      omitted += recent.removeFirst().events;
    }
  }

  public void add(ConnectionReport report) {
    if (report.isHealthy() ? ++healthy <= MAX_REPORTS / 20 : ++troubled <= MAX_REPORTS) {
      reports.add(report);
    }
  }

  private void keepRecent(int most) {
    while (recent.size() > most) {
      omitted += recent.removeFirst().events;
    }
    for (DiagramRow row = recent.poll(); row != null; row = recent.poll()) {
      row.omitted = omitted;
      omitted = 0;
      rows.add(row);
    }
  }

  /** Writes the page. {@code notes} are sentences on the trace as a whole. */
  public void write(Writer out, String title, List<String> notes) throws IOException {
    keepRecent(END);
    reports.sort(Comparator.comparing(ConnectionReport::isHealthy));
    new DiagramPageWriter(out, rows).write(title, notes, reports, troubled, healthy);
  }
}
