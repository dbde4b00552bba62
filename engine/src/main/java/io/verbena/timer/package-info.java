/** The deadlines of an engine. The time is passed in, so nothing here reads a clock. */
@NullMarked
package io.verbena.timer;

import org.jspecify.annotations.NullMarked;
