/** Programs to learn from. Each is one file, and {@code examples/run} starts it. */
@NullMarked
package io.verbena.examples;

import org.jspecify.annotations.NullMarked;
