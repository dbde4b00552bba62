/** A device's counters as Micrometer meters, for a registry of the program's own. */
@NullMarked
package io.verbena.metrics;

import org.jspecify.annotations.NullMarked;
