/** The control connection of {@code verbena interop}: lines of text over TCP. */
@NullMarked
package io.verbena.conformance.control;

import org.jspecify.annotations.NullMarked;
