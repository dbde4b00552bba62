/**
 * The core that all protocols share: dispatch, timers, turns on the link and counters. It does no
 * I/O and reads no clock, so the same code runs on sockets and in the simulator.
 */
@NullMarked
package io.verbena.engine;

import org.jspecify.annotations.NullMarked;
