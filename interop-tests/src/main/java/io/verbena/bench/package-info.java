/**
 * The benchmark that {@code interop-tests/bench} runs: Verbena and its peers as outside programs,
 * interleaved, on two network namespaces. To add a measurement, add a row to {@code BenchRows}.
 */
@NullMarked
package io.verbena.bench;

import org.jspecify.annotations.NullMarked;
