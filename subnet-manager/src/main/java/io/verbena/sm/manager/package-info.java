/** The subnet manager as a whole: its threads, and what makes it sweep. */
@NullMarked
package io.verbena.sm.manager;

import org.jspecify.annotations.NullMarked;
