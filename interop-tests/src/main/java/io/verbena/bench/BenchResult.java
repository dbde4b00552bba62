package io.verbena.bench;

import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.IntStream;

/**
 * A row's figures over all rounds.
 *
 * @param judged what the target is for: the ratio of the medians, with the range of the single
 *     rounds' ratios; or with no peer, Verbena's own figure
 */
record BenchResult(
    BenchRow row, MedianAndRange verbena, Optional<MedianAndRange> peer, MedianAndRange judged) {
  static BenchResult of(BenchRow row, Function<BenchRow.Figure, List<Double>> samples) {
    List<Double> ours = samples.apply(row.verbena());
    MedianAndRange verbena = summary(ours);
    if (row.peer().isEmpty()) {
      return new BenchResult(row, verbena, Optional.empty(), verbena);
    }
    List<Double> theirs = samples.apply(row.peer().get());
    MedianAndRange peer = summary(theirs);
    MedianAndRange rounds =
        MedianAndRange.of(
            IntStream.range(0, ours.size()).mapToDouble(i -> ours.get(i) / theirs.get(i)));
    MedianAndRange ratio =
        new MedianAndRange(verbena.median() / peer.median(), rounds.min(), rounds.max());
    return new BenchResult(row, verbena, Optional.of(peer), ratio);
  }

  private static MedianAndRange summary(List<Double> samples) {
    return MedianAndRange.of(samples.stream().mapToDouble(x -> x));
  }

  boolean hasTarget() {
    return !row.target().isNone();
  }

  boolean isMet() {
    return !hasTarget() || row.target().isMetBy(judged.median());
  }
}
