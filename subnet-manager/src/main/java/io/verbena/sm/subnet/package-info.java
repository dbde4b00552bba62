/** The subnet as one sweep left it: an immutable picture that any thread may read. */
@NullMarked
package io.verbena.sm.subnet;

import org.jspecify.annotations.NullMarked;
