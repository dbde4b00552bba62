package io.verbena.bench;

import java.util.List;
import java.util.Optional;
import java.util.function.ToDoubleFunction;

/**
 * A line of the table. The row's target is for the ratio of Verbena's median to its peer's; with no
 * peer, for Verbena's median itself.
 *
 * @param name what {@code --rows} calls the row
 */
record BenchRow(
    String name,
    String title,
    String unit,
    Figure verbena,
    Optional<Figure> peer,
    BenchTarget target) {

  /** A number in the output of a trial. */
  record Figure(BenchTrial trial, ToDoubleFunction<String> reader) {}

  List<Figure> figures() {
    return peer.map(other -> List.of(verbena, other)).orElse(List.of(verbena));
  }
}
