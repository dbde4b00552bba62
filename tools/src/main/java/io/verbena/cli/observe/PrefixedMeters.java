package io.verbena.cli.observe;

import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.function.LongSupplier;
import java.util.function.Supplier;

/** Registers meters whose names start alike, and whose values are read at each scrape. */
record PrefixedMeters(MeterRegistry registry, String prefix) {
  void gauge(String name, String help, Supplier<Number> value, String... tags) {
    Gauge.builder(prefix + name, value).description(help).tags(tags).register(registry);
  }

  // A registry holds a meter's subject weakly, so it gets one that stays.
  void count(String name, String help, LongSupplier value, String... tags) {
    FunctionCounter.builder(prefix + name, registry, _ -> (double) value.getAsLong())
        .description(help)
        .tags(tags)
        .register(registry);
  }
}
