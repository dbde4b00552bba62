/**
 * The layouts of a ConnectX's queues and commands, as its Programmer's Reference Manual has them.
 * The back end builds them, and the device of {@code verbena run --model connectx} reads them.
 */
@NullMarked
package io.verbena.nic.prm;

import org.jspecify.annotations.NullMarked;
