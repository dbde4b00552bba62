/** One sweep: find out what changed, give out LIDs, route, and set only what differs. */
@NullMarked
package io.verbena.sm.sweep;

import org.jspecify.annotations.NullMarked;
