/**
 * Which subnet manager is master: SMInfo, polling, handover and takeover. No I/O and no clock:
 * times are arguments, in milliseconds.
 */
@NullMarked
package io.verbena.sm.election;

import org.jspecify.annotations.NullMarked;
