/** Captures and recordings as a stream of events, and what each says in words and in fields. */
@NullMarked
package io.verbena.trace;

import org.jspecify.annotations.NullMarked;
