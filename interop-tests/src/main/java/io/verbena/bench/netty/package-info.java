/** The two ends of the benchmark's Netty rows. */
@NullMarked
package io.verbena.bench.netty;

import org.jspecify.annotations.NullMarked;
