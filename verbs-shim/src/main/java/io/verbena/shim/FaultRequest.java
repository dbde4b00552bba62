package io.verbena.shim;

import io.verbena.fabric.cable.ImpairmentUnits;
import io.verbena.fault.Impairment;
import io.verbena.timer.Timers;
import io.verbena.verbs.Gid;
import io.verbena.verbs.QueuePair;
import java.net.InetAddress;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.StringJoiner;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What {@code verbena fault} or {@code run --fault} asks for. Both have the same words, as in
 * {@code loss 1% peer 10.0.0.2}; dashes before a word, and an equals sign or a comma between two,
 * are passed over.
 */
public final class FaultRequest {
  enum Action {
    LIST,
    IMPAIR,
    DOWN,
    UP,
    ERROR,
    FATAL,
    CLEAR;

    String word() {
      return name().toLowerCase(Locale.ROOT);
    }
  }

  /** Which traffic is meant. What is empty, null or 0 selects all. */
  record Selection(String program, @Nullable Gid peer, int queuePair, String interfaceName) {
    static final Selection ALL = new Selection("", null, 0, "");
  }

  private static final List<String> ACTIONS = List.of("down", "up", "error", "fatal", "clear");
  private static final List<String> IMPAIRMENTS =
      List.of("loss", "delay", "reorder", "duplicate", "rate");
  private static final List<String> SETTINGS =
      List.of("program", "peer", "qp", "interface", "after", "for", "seed");

  private static final int MOST_CHARACTERS = 512;

  /** No process name is longer. */
  private static final int NAME_LENGTH = 15;

  private static final long REORDER_NANOS = 1_000_000;

  // The queue before a rate limit holds 20 ms, which is well within the usual ACK timeout.
  private static final long QUEUES_A_SECOND = 50;
  private static final long LEAST_QUEUE_BYTES = 16 << 10;

  final Action action;
  final Selection selection;
  final Impairment impairment;
  final long afterNanos;
  final long forNanos;
  final long seed;
  private final Map<String, String> values = new LinkedHashMap<>();

  /** Reads the words, or throws an {@link IllegalArgumentException} that says what is wrong. */
  public FaultRequest(String text) {
    if (text.length() > MOST_CHARACTERS) {
      throw new IllegalArgumentException("A fault has at most " + MOST_CHARACTERS + " characters.");
    }
    Action named = readWords(text);
    boolean impairs = IMPAIRMENTS.stream().anyMatch(values::containsKey);
    action = named != null ? named : impairs ? Action.IMPAIR : Action.LIST;
    checkWords();
    String program = value("program", FaultRequest::programName, "");
    selection =
        new Selection(
            program,
            values.containsKey("peer") ? value("peer", FaultRequest::address, Gid.ZERO) : null,
            value("qp", FaultRequest::queuePairNumber, 0),
            value("interface", name -> name, ""));
    long rate = value("rate", ImpairmentUnits::bitsPerSecond, 0L);
    long delay = value("delay", ImpairmentUnits::delayNanos, 0L);
    double loss = value("loss", ImpairmentUnits::share, 0.0);
    double duplication = value("duplicate", ImpairmentUnits::share, 0.0);
    double reordering = value("reorder", ImpairmentUnits::share, 0.0);
    if (action == Action.IMPAIR && loss + duplication + reordering + delay + rate == 0) {
      throw new IllegalArgumentException(
          "That is no fault. `verbena fault clear` ends those that there are.");
    }
    impairment =
        action == Action.DOWN
            ? Impairment.CUT
            : new Impairment(
                loss,
                duplication,
                reordering,
                Math.max(REORDER_NANOS, delay),
                delay,
                rate,
                Math.max(LEAST_QUEUE_BYTES, rate / Byte.SIZE / QUEUES_A_SECOND));
    afterNanos = value("after", ImpairmentUnits::periodNanos, 0L);
    forNanos = value("for", ImpairmentUnits::periodNanos, Timers.NEVER);
    seed = value("seed", FaultRequest::wholeNumber, 1L);
  }

  /** Reads the faults of {@code run --fault}, which have semicolons between them. */
  public static List<FaultRequest> atRun(String faults) {
    List<FaultRequest> requests =
        Stream.of(faults.split(";", -1))
            .map(FaultRequest::new)
            .filter(one -> !one.isListing())
            .toList();
    requests.forEach(FaultRequest::checkForRun);
    return requests;
  }

  private void checkForRun() {
    if (action == Action.UP
        || action == Action.CLEAR
        || !selection.program().isEmpty()
        || selection.queuePair() != 0) {
      throw new IllegalArgumentException(
          "It is for the programs that are run, so up, clear, program and qp belong to `verbena fault`.");
    }
    if (isOneOff() && afterNanos == 0) {
      throw new IllegalArgumentException(
          "%1$s needs a time, as in '%1$s after 2s'.".formatted(action.word()));
    }
  }

  private @Nullable Action readWords(String text) {
    Action named = null;
    Iterator<String> words =
        Pattern.compile("(?U)[\\s,=]+")
            .splitAsStream(text)
            .filter(word -> !word.isEmpty())
            .iterator();
    while (words.hasNext()) {
      String word = words.next().replaceFirst("^--", "").toLowerCase(Locale.ROOT);
      if (ACTIONS.contains(word)) {
        if (named != null) {
          throw new IllegalArgumentException(
              "Give one of %s and %s.".formatted(named.word(), word));
        }
        named = Action.valueOf(word.toUpperCase(Locale.ROOT));
      } else if (!IMPAIRMENTS.contains(word) && !SETTINGS.contains(word)) {
        throw new IllegalArgumentException(
            "'%s' is no fault. There are %s, and %s."
                .formatted(word, String.join(", ", IMPAIRMENTS), String.join(", ", ACTIONS)));
      } else if (!words.hasNext()) {
        throw new IllegalArgumentException(word + " needs a value.");
      } else if (values.put(word, words.next()) != null) {
        throw new IllegalArgumentException(word + " is given twice.");
      }
    }
    return named;
  }

  private void checkWords() {
    List<String> taken =
        switch (action) {
          case LIST -> List.of();
          case IMPAIR -> List.copyOf(values.keySet());
          case DOWN -> List.of("program", "interface", "after", "for");
          case UP -> List.of("program", "interface");
          case ERROR -> List.of("program", "peer", "qp", "interface", "after");
          case FATAL -> List.of("program", "interface", "after");
          case CLEAR -> List.of("program", "peer", "qp", "interface");
        };
    for (String word : values.keySet()) {
      if (!taken.contains(word)) {
        throw new IllegalArgumentException(
            action == Action.LIST
                ? "Name a fault, such as loss 1%, down or error."
                : "%s does not go with %s, which takes %s."
                    .formatted(word, action.word(), String.join(", ", taken)));
      }
    }
  }

  private <T> T value(String word, Function<String, T> reader, T usual) {
    try {
      return values.containsKey(word) ? reader.apply(values.get(word)) : usual;
    } catch (IllegalArgumentException e) {
      throw new IllegalArgumentException("Invalid " + word + ": " + e.getMessage(), e);
    }
  }

  private static String programName(String text) {
    String name = text.substring(text.lastIndexOf('/') + 1);
    if (name.isEmpty()) {
      throw new IllegalArgumentException("'" + text + "'. Use a process ID or a program's name.");
    }
    return name.substring(0, Math.min(name.length(), NAME_LENGTH));
  }

  private static Gid address(String text) {
    try {
      return Gid.of(InetAddress.ofLiteral(text));
    } catch (IllegalArgumentException e) {
      throw new IllegalArgumentException("'" + text + "'. Use an IPv4 or IPv6 address.", e);
    }
  }

  private static int queuePairNumber(String text) {
    long number = wholeNumber(text);
    if (number < 2 || number >= QueuePair.MULTICAST) {
      throw new IllegalArgumentException(
          "'" + text + "'. Use a number that `verbena status` shows.");
    }
    return (int) number;
  }

  private static long wholeNumber(String text) {
    try {
      return text.regionMatches(true, 0, "0x", 0, 2)
          ? Long.parseLong(text.substring(2), 16)
          : Long.parseLong(text);
    } catch (NumberFormatException e) {
      throw new IllegalArgumentException(
          "'" + text + "'. Use a whole number, such as 42 or 0x2a.", e);
    }
  }

  boolean isOneOff() {
    return action == Action.ERROR || action == Action.FATAL;
  }

  /** Whether it only asks which faults there are. */
  public boolean isListing() {
    return action == Action.LIST;
  }

  /** The words, in a form that reads back as the same request. */
  @Override
  public String toString() {
    StringJoiner words = new StringJoiner(" ");
    if (ACTIONS.contains(action.word())) {
      words.add(action.word());
    }
    values.forEach((word, value) -> words.add(word).add(value));
    return words.toString();
  }
}
