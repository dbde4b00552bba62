package io.verbena.cli.observe;

import java.io.Console;
import java.io.IOException;
import java.io.InputStream;
import java.io.PrintWriter;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/** A full screen that gives the terminal back as it was, even on a signal. */
final class FullScreenTerminal implements AutoCloseable {
  /** The alternate screen, with no cursor, and no wrapping, which wide letters would cause. */
  private static final String ENTER = "\033[?1049h\033[?25l\033[?7l";

  private static final String LEAVE = "\033[?7h\033[?25h\033[?1049l";
  private static final String HOME = "\033[H";
  private static final String ERASE_LINE = "\033[2K";
  private static final String ERASE_BELOW = "\033[J";
  private static final String USUAL_SIZE = "24 80";

  private final PrintWriter out;
  private final String settings = stty("-g");
  private final CountDownLatch quit = new CountDownLatch(1);
  private boolean closed;

  FullScreenTerminal(PrintWriter out) throws IOException {
    this.out = out;
    Runtime.getRuntime().addShutdownHook(new Thread(this::close));
    stty("-icanon", "-echo", "min", "1");
    out.print(ENTER);
    Thread.ofPlatform().daemon().name("verbena-keys").start(this::readKeys);
  }

  @SuppressWarnings("SystemConsoleNull") // Since JDK 25 it can be null again.
  static boolean isPresent() {
    Console console = System.console();
    return console != null && console.isTerminal() && !"dumb".equals(System.getenv("TERM"));
  }

  private static String stty(String... arguments) throws IOException {
    Process stty =
        new ProcessBuilder(Stream.concat(Stream.of("stty"), Stream.of(arguments)).toList())
            .redirectInput(ProcessBuilder.Redirect.INHERIT)
            .redirectError(ProcessBuilder.Redirect.DISCARD)
            .start();
    try (InputStream answer = stty.getInputStream()) {
      return new String(answer.readAllBytes(), StandardCharsets.US_ASCII).strip();
    }
  }

  private void readKeys() {
    try {
      for (int key = 0; key != -1 && key != 'q'; ) {
        key = System.in.read();
      }
    } catch (IOException _) {
      // The terminal is gone.
    }
    quit.countDown();
  }

  /** Waits, and returns whether the user has pressed q. */
  boolean awaitQuit(Duration time) throws InterruptedException {
    return quit.await(time.toNanos(), TimeUnit.NANOSECONDS);
  }

  /** Shows as many lines as fit. */
  synchronized void draw(List<String> lines) throws IOException {
    if (closed) {
      return;
    }
    String answer = stty("size");
    String[] size = (answer.matches("[1-9]\\d* [1-9]\\d*") ? answer : USUAL_SIZE).split(" ", 2);
    int rows = Integer.parseInt(size[0]);
    String cut = ERASE_LINE + "%." + size[1] + "s\n";
    int shown = Math.min(lines.size(), rows - 1);
    StringBuilder screen = new StringBuilder(HOME);
    lines.stream().limit(shown).forEach(line -> screen.append(cut.formatted(line)));
    String more = shown < lines.size() ? (lines.size() - shown) + " more lines. " : "";
    out.print(screen + ERASE_BELOW + "\033[" + rows + "H" + more + "q quits.");
    out.flush();
  }

  @Override
  public synchronized void close() {
    if (!closed) {
      closed = true;
      out.print(LEAVE);
      out.flush();
      try {
        stty(settings);
      } catch (IOException _) {
        // It ran a moment ago, so the terminal is gone.
      }
    }
  }
}
