/**
 * Packet headers as reusable views over a big-endian buffer, the opcode table that says which of
 * them a packet carries, and PSN arithmetic.
 */
@NullMarked
package io.verbena.packet.header;

import org.jspecify.annotations.NullMarked;
