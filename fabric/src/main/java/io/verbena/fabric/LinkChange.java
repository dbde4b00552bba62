package io.verbena.fabric;

import static java.util.Objects.requireNonNullElse;

import io.verbena.fabric.cable.LinkImpairment;
import org.jspecify.annotations.Nullable;

/** What to change about a cable. Null leaves a thing as it is. */
public record LinkChange(
    @Nullable Boolean pulled,
    @Nullable Double loss,
    @Nullable Double corruption,
    @Nullable Long delayNanos,
    @Nullable Long bitsPerSecond) {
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
}
