package io.verbena.cli.option;

import io.verbena.perf.PerfOperation;
import io.verbena.perf.PerfWorkload;
import io.verbena.verbs.IoMode;
import java.math.BigDecimal;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.TypeConversionException;

/** Reads the values of options. Each refusal says what would do. */
public final class OptionConverters {
  private OptionConverters() {}

  /** Bytes, with an optional suffix. K, KB and KiB all mean 1024, as in perftest and iperf3. */
  public static class Size implements ITypeConverter<Long> {
    private static final Pattern FORM = Pattern.compile("(\\d+(?:\\.\\d+)?)(?:([kmg])(?:i?b)?|b)?");

    private final long least;
    private final long most;
    private final String range;

    public Size() {
      this(0, PerfWorkload.MAX_BYTES, "0 to 2GiB, such as 4096, 64K or 1MiB");
    }

    protected Size(long least, long most, String range) {
      this.least = least;
      this.most = most;
      this.range = range;
    }

    @Override
    public Long convert(String text) {
      Matcher matcher = FORM.matcher(text.toLowerCase(Locale.ROOT));
      if (matcher.matches()) {
        String unit = matcher.group(2);
        long scale = unit == null ? 1 : 1L << (10 * ("kmg".indexOf(unit) + 1));
        BigDecimal bytes = new BigDecimal(matcher.group(1)).multiply(BigDecimal.valueOf(scale));
        if (bytes.stripTrailingZeros().scale() <= 0
            && bytes.compareTo(BigDecimal.valueOf(least)) >= 0
            && bytes.compareTo(BigDecimal.valueOf(most)) <= 0) {
          return bytes.longValue();
        }
      }
      throw refusal(text, "whole bytes from " + range);
    }
  }

  public static Duration seconds(String text) {
    if (!text.matches("\\d*\\.?\\d+") || Double.parseDouble(text) > 86_400) {
      throw refusal(text, "seconds up to 86400, such as 5 or 0.5");
    }
    return Duration.ofNanos(Math.round(Double.parseDouble(text) * 1e9));
  }

  public static IoMode ioMode(String text) {
    return oneOf(text, List.of(IoMode.IO_URING, IoMode.EPOLL, IoMode.NIO));
  }

  public static PerfOperation operation(String text) {
    return oneOf(text, List.of(PerfOperation.values()));
  }

  private static <T extends Enum<T>> T oneOf(String text, List<T> choices) {
    for (T choice : choices) {
      if (choice.name().equalsIgnoreCase(text)) {
        return choice;
      }
    }
    throw refusal(
        text,
        choices.stream().map(Object::toString).collect(Collectors.joining(", ", "one of ", "")));
  }

  public static TypeConversionException refusal(String text, String fix) {
    return new TypeConversionException("'" + text + "'. Use " + fix + ".");
  }
}
