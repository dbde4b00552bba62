/**
 * A simulated network with virtual time, on which programs written for the verbs API can be tested
 * against loss, duplication, reordering, delay, corruption and partitions. One seed, one history.
 */
@NullMarked
package io.verbena.sim;

import org.jspecify.annotations.NullMarked;
