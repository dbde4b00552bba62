package io.verbena.connectx.card;

import static java.util.Optional.empty;

import io.verbena.connectx.text.PastedText;
import java.io.IOException;
import java.math.BigInteger;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** One sample of the counters of {@code ethtool -S} and of sysfs. */
public record NicCounterSample(Map<String, BigInteger> values) {
  private static final Pattern STATISTIC =
      Pattern.compile("((?:\\[\\d+]: )?[a-z][\\w.-]*) ?: (.+)");
  private static final Pattern SYSFS_PATH =
      Pattern.compile(".*/ports/(\\d+)/(?:hw_)?counters/(\\w+)");
  private static final Pattern COUNT = Pattern.compile("\\d{1,20}");

  /** Whether the text is what {@code ethtool -S} prints. */
  public static boolean recognises(String text) {
    return PastedText.matching(text, STATISTIC).stream()
        .anyMatch(
            line -> line.group(1).matches(".*(rx|tx).*") && COUNT.matcher(line.group(2)).matches());
  }

  /** Reads the output of {@code ethtool -S}, and sysfs text. Either may be empty. */
  public static NicCounterSample parse(String statistics, String sysfs) throws IOException {
    Map<String, BigInteger> values = new LinkedHashMap<>();
    String first = null;
    for (MatchResult line : PastedText.matching(statistics, STATISTIC)) {
      String name = line.group(1);
      if (COUNT.matcher(line.group(2)).matches()) {
        // Drivers do repeat a name, but not the first.
        if (name.equals(first)) {
          throw new IOException(
              "It has %s twice, as if it were two samples. Save each in a file of its own."
                  .formatted(name));
        }
        first = first == null ? name : first;
        values.putIfAbsent(name, new BigInteger(line.group(2)));
      } else if (name.contains("_") && line.group(2).matches("[-\\d].*")) {
        throw new IOException(
            "The counter %s is %s, which is not a count in plain digits."
                .formatted(name, PastedText.quoted(line.group(2))));
      }
    }
    for (Map.Entry<String, String> file : SysfsAttributes.only(sysfs).values().entrySet()) {
      Matcher path = SYSFS_PATH.matcher(file.getKey());
      // The lifespan is a setting, and a counter that the port lacks reads "N/A".
      if (path.matches()
          && !path.group(2).equals("lifespan")
          && COUNT.matcher(file.getValue()).matches()) {
        values.put("port" + path.group(1) + "/" + path.group(2), new BigInteger(file.getValue()));
      }
    }
    return new NicCounterSample(values);
  }

  /** The counters since the driver started. */
  public List<NicCounter> totals() {
    List<NicCounter> counters = new ArrayList<>();
    values.forEach(
        (name, value) ->
            counters.add(
                new NicCounter(
                    name, value, empty(), empty(), empty(), false, trouble(name, value))));
    return counters;
  }

  /**
   * The counters of trouble that another sample lacks, but for those of queues, which come and go.
   */
  public List<String> troubleAbsentFrom(NicCounterSample other) {
    return totals().stream()
        .filter(counter -> !counter.isOfOneQueue())
        .map(NicCounter::name)
        .filter(name -> !other.values.containsKey(name) && ErrorCounterAdvice.of(name).isPresent())
        .toList();
  }

  /** The counters' movement, with rates if the time between the samples is known. */
  public List<NicCounter> since(NicCounterSample earlier, Optional<Duration> elapsed) {
    Optional<Double> seconds =
        elapsed.map(time -> time.getSeconds() + time.getNano() / 1e9).filter(time -> time > 0);
    List<NicCounter> counters = new ArrayList<>();
    values.forEach(
        (name, value) -> {
          Optional<BigInteger> change =
              Optional.ofNullable(earlier.values.get(name)).map(value::subtract);
          Optional<BigInteger> increase = change.filter(difference -> difference.signum() >= 0);
          boolean reset = change.isPresent() && increase.isEmpty();
          Optional<Double> rate =
              increase.flatMap(count -> seconds.map(time -> count.doubleValue() / time));
          Optional<Double> gbps =
              rate.flatMap(
                  events -> bytesEach(name).map(bytes -> events * bytes * Byte.SIZE / 1e9));
          var trouble = trouble(name, reset ? value : increase.orElse(BigInteger.ZERO));
          counters.add(new NicCounter(name, value, increase, rate, gbps, reset, trouble));
        });
    return counters;
  }

  /**
   * InfiniBand counts data in words. A name such as rx_64_bytes_phy counts packets of that size.
   */
  private static Optional<Integer> bytesEach(String name) {
    if (name.matches(".*/port_(rcv|xmit)_data")) {
      return Optional.of(Integer.BYTES);
    }
    return name.matches(".*_bytes(_phy)?") && !name.matches(".*_\\d+_bytes_phy")
        ? Optional.of(1)
        : empty();
  }

  private static Optional<ErrorCounterAdvice> trouble(String name, BigInteger events) {
    return events.signum() > 0 ? ErrorCounterAdvice.of(name) : empty();
  }
}
