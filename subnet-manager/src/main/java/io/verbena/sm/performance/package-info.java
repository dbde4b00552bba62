/**
 * The performance manager: it reads port counters, probes links, and names the faults of links. It
 * has no port, thread or clock.
 */
@NullMarked
package io.verbena.sm.performance;

import org.jspecify.annotations.NullMarked;
