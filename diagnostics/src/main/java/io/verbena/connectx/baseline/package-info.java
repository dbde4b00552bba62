/** All that was read from a card at one time, and the drift between two such times. */
@NullMarked
package io.verbena.connectx.baseline;

import org.jspecify.annotations.NullMarked;
