/**
 * The invariant and variant CRCs: over whole frames, and as a UDP socket has to compute them, with
 * no sight of the IP header.
 */
@NullMarked
package io.verbena.packet.crc;

import org.jspecify.annotations.NullMarked;
