/** Routing with no fabric: what a topology's routes would be, and what a failure would do. */
@NullMarked
package io.verbena.sm.plan;

import org.jspecify.annotations.NullMarked;
