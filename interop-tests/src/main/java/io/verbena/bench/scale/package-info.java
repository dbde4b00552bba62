/**
 * The programs behind the benchmark's {@code scale} rows and its soak. Unlike the benchmark's
 * driver, these programs need the library, of which they use the public API.
 */
@NullMarked
package io.verbena.bench.scale;

import org.jspecify.annotations.NullMarked;
