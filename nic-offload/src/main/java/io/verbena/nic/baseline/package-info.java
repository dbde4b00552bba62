/** All that was read from a card at one time, and the drift between two such times. */
@NullMarked
package io.verbena.nic.baseline;

import org.jspecify.annotations.NullMarked;
