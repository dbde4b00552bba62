/**
 * RoCEv2 on UDP sockets. Netty's event loop waits for them, through handles of our own; whichever
 * thread is in the engine moves the trains.
 */
@NullMarked
package io.verbena.udp;

import org.jspecify.annotations.NullMarked;
