/**
 * Bandwidth and latency runs between a {@link io.verbena.perf.PerfClient} and a {@link
 * io.verbena.perf.PerfListener}, on plain verbs. Each end is one thread that spins on one queue.
 */
@NullMarked
package io.verbena.perf;

import org.jspecify.annotations.NullMarked;
