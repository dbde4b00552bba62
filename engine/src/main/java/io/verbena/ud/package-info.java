/** The Unreliable Datagram service: single packets to any queue pair, or to a multicast group. */
@NullMarked
package io.verbena.ud;

import org.jspecify.annotations.NullMarked;
