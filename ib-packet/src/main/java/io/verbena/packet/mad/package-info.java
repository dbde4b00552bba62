/**
 * Management datagrams: the common header, and each message as a table of named bit fields. The
 * connection manager's messages live here too.
 */
@NullMarked
package io.verbena.packet.mad;

import org.jspecify.annotations.NullMarked;
