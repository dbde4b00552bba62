/**
 * What {@link io.verbena.verbs.Device#open} does: it chooses among hardware, RoCEv2 on UDP and an
 * adapter of a soft fabric.
 */
@NullMarked
package io.verbena.transport;

import org.jspecify.annotations.NullMarked;
