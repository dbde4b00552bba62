/** Follows the connections of a trace, and says what went wrong on each. */
@NullMarked
package io.verbena.trace.explain;

import org.jspecify.annotations.NullMarked;
