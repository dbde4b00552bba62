/** The Unreliable Connection service: SENDs and WRITEs in order, with nothing acknowledged. */
@NullMarked
package io.verbena.uc;

import org.jspecify.annotations.NullMarked;
