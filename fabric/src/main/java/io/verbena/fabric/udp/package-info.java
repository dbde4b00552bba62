/**
 * Runs a process's nodes on one event loop, and carries their cables to other processes over UDP.
 */
@NullMarked
package io.verbena.fabric.udp;

import org.jspecify.annotations.NullMarked;
