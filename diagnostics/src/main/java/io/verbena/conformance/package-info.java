/**
 * The tester of {@code verbena interop}: it plays a peer packet by packet, and judges the far
 * side's answers by the transport rules.
 */
@NullMarked
package io.verbena.conformance;

import org.jspecify.annotations.NullMarked;
