/** Directed-route SMPs to the agents of a subnet: many in flight, with retries and M_Keys. */
@NullMarked
package io.verbena.sm.smp;

import org.jspecify.annotations.NullMarked;
