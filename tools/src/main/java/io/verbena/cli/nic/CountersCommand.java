package io.verbena.cli.nic;

import io.verbena.cli.Converters;
import io.verbena.nic.baseline.Readings;
import io.verbena.nic.baseline.Topic;
import io.verbena.nic.card.Counter;
import io.verbena.nic.card.Counters;
import io.verbena.nic.card.Trouble;
import java.io.IOException;
import java.math.BigInteger;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "counters",
    description = "Shows a card's counters as rates, and explains those that mean trouble.")
final class CountersCommand extends NicSubcommand {
  private static final Duration LIVE_INTERVAL = Duration.ofSeconds(1);
  private static final Topic[] TOPICS = {Topic.COUNTERS, Topic.SYSFS};

  @Parameters(
      arity = "0..2",
      paramLabel = Sources.LABEL,
      description = {
        Sources.ONE,
        "One file gives totals. Two, the earlier first, give what changed. " + Sources.DEFAULT
      })
  private List<String> sources = new ArrayList<>();

  @Option(
      names = "--seconds",
      paramLabel = "N",
      converter = Converters.Seconds.class,
      description = "How long to watch a card (default: 1), or the time between two files.")
  private @Nullable Duration seconds;

  @Option(
      names = "--all",
      description = "Show also the counters that are 0 or still, and those of each queue.")
  private boolean all;

  @Override
  public Integer call() throws IOException, InterruptedException {
    if (seconds != null && seconds.isZero()) {
      throw misuse("--seconds must be above 0");
    }
    boolean live = sources.stream().noneMatch(Sources::isFile);
    if (sources.size() == 1 && !live) {
      if (seconds != null) {
        throw misuse("A rate needs two samples. Give a second file with --seconds");
      }
      return show(Sources.read(sources, TOPICS).counters().totals(), Optional.empty(), false);
    }
    if (sources.size() == 2 && live) {
      throw misuse("Give one card, or an earlier file before it");
    }
    Readings earlier = Sources.read(sources.stream().limit(1).toList(), TOPICS);
    Counters first = earlier.counters();
    if (live) {
      Thread.sleep(Objects.requireNonNullElse(seconds, LIVE_INTERVAL));
    }
    Readings later = Sources.read(live ? sources : sources.subList(1, 2), TOPICS);
    Counters second = later.counters();
    if (Collections.disjoint(first.values().keySet(), second.values().keySet())) {
      throw new IOException(
          "%s and %s have no counter in common.".formatted(earlier.source(), later.source()));
    }
    warnOfFailures(later, Topic.COUNTERS);
    Optional<Duration> elapsed =
        Optional.ofNullable(seconds).filter(_ -> !live).or(() -> between(earlier, later));
    if (elapsed.filter(Duration::isNegative).isPresent()) {
      throw new IOException(
          "%s is later than %s. Give the earlier first."
              .formatted(earlier.source(), later.source()));
    }
    if (elapsed.isEmpty()) {
      warn("The files do not say when they were made. Give --seconds to see rates.");
    }
    return show(second.since(first, elapsed), elapsed, true);
  }

  private static Optional<Duration> between(Readings earlier, Readings later) {
    return earlier.time().flatMap(start -> later.time().map(end -> Duration.between(start, end)));
  }

  private int show(List<Counter> counters, Optional<Duration> elapsed, boolean twoSamples)
      throws IOException {
    List<Counter> troubled =
        counters.stream().filter(counter -> counter.trouble().isPresent()).toList();
    Stream<Counter> shown =
        counters.stream()
            .filter(counter -> all || (!counter.isOfOneQueue() && hasMoved(counter, twoSamples)));
    print(
        json -> {
          RecordJson.field(json, "seconds", elapsed.map(time -> time.toMillis() / 1e3));
          RecordJson.field(json, "counters", counters);
        },
        report ->
            (twoSamples
                    ? report.table(
                        "COUNTER,VALUE,INCREASE,PER SECOND", shown.map(CountersCommand::row))
                    : report.table(
                        "COUNTER,VALUE",
                        shown.map(counter -> List.of(counter.name(), counter.value()))))
                .table(
                    "TROUBLE,COUNTER," + (twoSamples ? "INCREASE" : "VALUE") + ",MEANING",
                    troubled.stream().map(CountersCommand::explained))
                .lines(
                    troubled.isEmpty()
                        ? List.of(
                            twoSamples
                                ? "No counter of trouble rose."
                                : "No counter shows trouble.")
                        : List.of()));
    return ExitCode.OK;
  }

  private static boolean hasMoved(Counter counter, boolean twoSamples) {
    return counter.reset()
        || counter.increase().orElse(twoSamples ? BigInteger.ZERO : counter.value()).signum() > 0;
  }

  private static List<Object> row(Counter counter) {
    String bandwidth =
        counter.gbitPerS().map(gbps -> " (" + Report.cell(gbps) + " Gbit/s)").orElse("");
    return List.of(
        counter.name(),
        counter.value(),
        counter.reset() ? "was reset" : counter.increase(),
        Report.cell(counter.perSecond()) + bandwidth);
  }

  private static List<Object> explained(Counter counter) {
    Trouble trouble = counter.trouble().orElseThrow();
    return List.of(
        trouble.kind(),
        counter.name(),
        counter.increase().orElse(counter.value()),
        trouble.meaning());
  }
}
