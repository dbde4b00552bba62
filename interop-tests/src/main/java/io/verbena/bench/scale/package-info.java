/**
 * The program behind the benchmark's {@code scale} rows: many connected queue pairs on one device.
 * Unlike the rest of the benchmark it needs the library, of which it uses the public API.
 */
@NullMarked
package io.verbena.bench.scale;

import org.jspecify.annotations.NullMarked;
