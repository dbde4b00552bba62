package io.verbena.cli;

import static java.nio.file.StandardOpenOption.APPEND;
import static java.nio.file.StandardOpenOption.CREATE;

import io.verbena.sm.status.RecentEvents;
import io.verbena.sm.text.BadFileException;
import io.verbena.sm.text.OperatorLog;
import io.verbena.sm.text.PrintableText;
import io.verbena.sm.text.TextFile;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.OffsetDateTime;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.util.Locale;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/** One line for each event, on the console and in a file. The file may be rotated at any time. */
final class SmLog implements OperatorLog {
  private static final DateTimeFormatter TIME =
      DateTimeFormatter.ofPattern("uuuu-MM-dd'T'HH:mm:ss.SSSXXX", Locale.ROOT);

  private final PrintWriter console;
  private final @Nullable Path file;
  private final RecentEvents journal = new RecentEvents();
  private volatile BiConsumer<Boolean, String> copies = (_, _) -> {};
  private boolean failing;

  SmLog(PrintWriter console, @Nullable Path file) throws BadFileException {
    this.console = console;
    this.file = file;
    append("");
  }

  /** The last lines, for the status. */
  RecentEvents journal() {
    return journal;
  }

  /** From now on each message also goes there, with whether it is a warning. */
  void copyTo(BiConsumer<Boolean, String> other) {
    copies = other;
  }

  @Override
  public void info(String message) {
    copies.accept(false, message);
    journal.add(false, PrintableText.of(message));
    write(message);
  }

  @Override
  public void warn(String message) {
    copies.accept(true, message);
    journal.add(true, PrintableText.of(message));
    write("warning: " + message);
  }

  private synchronized void write(String message) {
    String line =
        TIME.format(OffsetDateTime.now(ZoneId.systemDefault())) + " " + PrintableText.of(message);
    try {
      append(line + "\n");
      failing = false;
    } catch (BadFileException e) {
      // A full disk is no reason to leave a subnet without its manager.
      if (!failing) {
        console.println(e.getMessage());
      }
      failing = true;
    }
    console.println(line);
    console.flush();
  }

  private void append(String text) throws BadFileException {
    if (file != null) {
      try {
        Files.writeString(file, text, CREATE, APPEND);
      } catch (IOException e) {
        throw new BadFileException(file, "cannot write the log: " + TextFile.cause(e));
      }
    }
  }
}
