package io.verbena.cli.nic;

import io.verbena.cli.output.JsonObject;
import io.verbena.connectx.baseline.CardReadings;
import io.verbena.connectx.baseline.ReadingKind;
import io.verbena.connectx.card.ErrorCounterAdvice;
import io.verbena.connectx.card.NicCounter;
import io.verbena.connectx.card.NicCounterSample;
import java.io.IOException;
import java.math.BigInteger;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "counters",
    description = "Shows a card's counters as rates, and explains those that mean trouble.")
final class NicCountersCommand extends CardReadingCommand {
  private static final Duration LIVE_INTERVAL = Duration.ofSeconds(1);
  private static final ReadingKind[] TOPICS = {ReadingKind.COUNTERS, ReadingKind.SYSFS};

  @Parameters(
      arity = "0..2",
      paramLabel = NicSources.LABEL,
      description = {
        NicSources.ONE,
        "One file gives totals. Two, the earlier first, give what changed. " + NicSources.DEFAULT
      })
  private List<String> sources = new ArrayList<>();

  @Option(
      names = "--seconds",
      paramLabel = "N",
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
    boolean live = sources.stream().noneMatch(NicSources::isFile);
    if (sources.size() == 1 && !live) {
      if (seconds != null) {
        throw misuse("A rate needs two samples. Give a second file with --seconds");
      }
      return show(NicSources.read(sources, TOPICS).counters().totals(), Optional.empty(), false);
    }
    if (sources.size() == 2 && live) {
      throw misuse("Give one card, or an earlier file before it");
    }
    CardReadings earlier = NicSources.read(sources.stream().limit(1).toList(), TOPICS);
    NicCounterSample first = earlier.counters();
    if (live) {
      Thread.sleep(Objects.requireNonNullElse(seconds, LIVE_INTERVAL));
    }
    CardReadings later = NicSources.read(live ? sources : sources.subList(1, 2), TOPICS);
    NicCounterSample second = later.counters();
    if (Collections.disjoint(first.values().keySet(), second.values().keySet())) {
      throw new IOException(
          "%s and %s have no counter in common.".formatted(earlier.source(), later.source()));
    }
    warnOfFailures(later, ReadingKind.COUNTERS);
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

  private static Optional<Duration> between(CardReadings earlier, CardReadings later) {
    return earlier.time().flatMap(start -> later.time().map(end -> Duration.between(start, end)));
  }

  private int show(List<NicCounter> counters, Optional<Duration> elapsed, boolean twoSamples) {
    List<NicCounter> troubled =
        counters.stream().filter(counter -> counter.trouble().isPresent()).toList();
    List<NicCounter> shown =
        counters.stream()
            .filter(counter -> all || (!counter.isOfOneQueue() && hasMoved(counter, twoSamples)))
            .toList();
    print(
        new JsonObject()
            .put("seconds", elapsed.map(time -> time.toMillis() / 1e3))
            .put("counters", counters),
        report -> {
          if (twoSamples) {
            report
                .table("COUNTER,VALUE,INCREASE,PER SECOND", shown, NicCountersCommand::row)
                .table("TROUBLE,COUNTER,INCREASE,MEANING", troubled, NicCountersCommand::explained)
                .lineIf(troubled.isEmpty(), "No counter of trouble rose.");
          } else {
            report
                .table("COUNTER,VALUE", shown, one -> List.of(one.name(), one.value()))
                .table("TROUBLE,COUNTER,VALUE,MEANING", troubled, NicCountersCommand::explained)
                .lineIf(troubled.isEmpty(), "No counter shows trouble.");
          }
        });
    return ExitCode.OK;
  }

  private static boolean hasMoved(NicCounter counter, boolean twoSamples) {
    return counter.reset()
        || counter.increase().orElse(twoSamples ? BigInteger.ZERO : counter.value()).signum() > 0;
  }

  private static List<Object> row(NicCounter counter) {
    String bandwidth =
        counter.gbitPerS().map(gbps -> " (" + TextReport.cell(gbps) + " Gbit/s)").orElse("");
    return List.of(
        counter.name(),
        counter.value(),
        counter.reset() ? "was reset" : counter.increase(),
        TextReport.cell(counter.perSecond()) + bandwidth);
  }

  private static List<Object> explained(NicCounter counter) {
    ErrorCounterAdvice trouble = counter.trouble().orElseThrow();
    return List.of(
        trouble.kind(),
        counter.name(),
        counter.increase().orElse(counter.value()),
        trouble.meaning());
  }
}
