/** A process that the daemon serves: its requests, its memory, and what it is told. */
@NullMarked
package io.verbena.shim.program;

import org.jspecify.annotations.NullMarked;
