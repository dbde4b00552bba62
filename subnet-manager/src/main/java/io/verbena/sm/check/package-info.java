/** What would change if this subnet manager took a live subnet over: a sweep that sets nothing. */
@NullMarked
package io.verbena.sm.check;

import org.jspecify.annotations.NullMarked;
