package io.verbena.fabric.cable;

import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads the amounts of faults as users type them. Each refusal says what would do. */
public final class ImpairmentUnits {
  private static final Pattern QUANTITY = Pattern.compile("(\\d*\\.?\\d+)(\\D+)");
  private static final Map<String, Double> TIMES = Map.of("us", 1e3, "ms", 1e6, "s", 1e9);

  private ImpairmentUnits() {}

  /** Gives a share from 0 to 1. */
  public static double share(String text) {
    return quantity(text, Map.of("%", 0.01), 1, "a percentage, such as 1% or 0.5%, or 0");
  }

  public static long delayNanos(String text) {
    return Math.round(quantity(text, TIMES, 1e9, "a time up to 1s, such as 200us or 10ms, or 0"));
  }

  public static long periodNanos(String text) {
    return Math.round(quantity(text, TIMES, 86_400e9, "a time up to 86400s, such as 500ms or 2s"));
  }

  public static long bitsPerSecond(String text) {
    return (long)
        Math.ceil(
            quantity(
                text,
                Map.of("mbit", 1e6, "gbit", 1e9),
                1e12,
                "a rate such as 100mbit or 2.5gbit, or 0 for no limit"));
  }

  /** A number needs its unit, unless it is 0: a bare 1 could be 1% or all. */
  private static double quantity(String text, Map<String, Double> units, double most, String fix) {
    Matcher parts = QUANTITY.matcher(text.toLowerCase(Locale.ROOT));
    Double unit = parts.matches() ? units.get(parts.group(2)) : null;
    double value =
        text.equals("0")
            ? 0
            : unit == null ? Double.MAX_VALUE : Double.parseDouble(parts.group(1)) * unit;
    if (value > most) {
      throw new IllegalArgumentException("'" + text + "'. Use " + fix + ".");
    }
    return value;
  }
}
