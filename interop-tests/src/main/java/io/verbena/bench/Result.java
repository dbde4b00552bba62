package io.verbena.bench;

import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.IntStream;

/**
 * What the rounds made of a row.
 *
 * @param judged what the target is for: the ratio of the medians, with the range of the single
 *     rounds' ratios; or with no peer, Verbena's own figure
 */
record Result(Row row, Summary verbena, Optional<Summary> peer, Summary judged) {
  static Result of(Row row, Function<Row.Figure, List<Double>> samples) {
    List<Double> ours = samples.apply(row.verbena());
    Summary verbena = summary(ours);
    if (row.peer().isEmpty()) {
      return new Result(row, verbena, Optional.empty(), verbena);
    }
    List<Double> theirs = samples.apply(row.peer().get());
    Summary peer = summary(theirs);
    Summary rounds =
        Summary.of(IntStream.range(0, ours.size()).mapToDouble(i -> ours.get(i) / theirs.get(i)));
    Summary ratio = new Summary(verbena.median() / peer.median(), rounds.min(), rounds.max());
    return new Result(row, verbena, Optional.of(peer), ratio);
  }

  private static Summary summary(List<Double> samples) {
    return Summary.of(samples.stream().mapToDouble(x -> x));
  }

  boolean hasTarget() {
    return !row.target().equals(Target.NONE);
  }

  boolean isMet() {
    return !hasTarget() || row.target().isMetBy(judged.median());
  }
}
