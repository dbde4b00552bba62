/**
 * The subnet administrator: records, paths, multicast groups, services and Reports. No I/O and no
 * clock: times are arguments, in milliseconds.
 */
@NullMarked
package io.verbena.sm.sa;

import org.jspecify.annotations.NullMarked;
