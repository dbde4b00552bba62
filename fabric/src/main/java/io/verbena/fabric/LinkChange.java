package io.verbena.fabric;

import static java.util.Objects.requireNonNullElse;

import io.verbena.fabric.cable.LinkImpairment;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What to change about a cable. Null leaves a thing as it is. */
public record LinkChange(
    @Nullable Boolean pulled,
    @Nullable Double loss,
    @Nullable Double corruption,
    @Nullable Long delayNanos,
    @Nullable Long bitsPerSecond) {
  public static LinkChange pulled(boolean pulled) {
    return new LinkChange(pulled, null, null, null, null);
  }

  LocalCabling.Condition applyTo(LocalCabling.Condition before) {
    LinkImpairment old = before.impairment();
    return new LocalCabling.Condition(
        requireNonNullElse(pulled, before.pulled()),
        new LinkImpairment(
            requireNonNullElse(loss, old.loss()),
            requireNonNullElse(corruption, old.corruption()),
            requireNonNullElse(delayNanos, old.delayNanos()),
            requireNonNullElse(bitsPerSecond, old.bitsPerSecond())));
  }

  List<String> encode() {
    return Stream.<@Nullable Object>of(pulled, loss, corruption, delayNanos, bitsPerSecond)
        .map(value -> Objects.toString(value, ""))
        .toList();
  }

  static LinkChange decode(List<String> words) {
    return new LinkChange(
        parse(words.get(0), Boolean::valueOf),
        parse(words.get(1), Double::valueOf),
        parse(words.get(2), Double::valueOf),
        parse(words.get(3), Long::valueOf),
        parse(words.get(4), Long::valueOf));
  }

  private static <T> @Nullable T parse(String word, Function<String, T> parser) {
    return word.isEmpty() ? null : parser.apply(word);
  }
}
