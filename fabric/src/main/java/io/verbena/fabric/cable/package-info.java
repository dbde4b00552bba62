/**
 * InfiniBand's link layer: port states, virtual lanes and credits, on cables in memory or in UDP
 * datagrams. Like the engine it does no I/O and reads no clock.
 */
@NullMarked
package io.verbena.fabric.cable;

import org.jspecify.annotations.NullMarked;
