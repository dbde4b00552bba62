/**
 * Routing as a pure function from a topology, its LIDs and the previous tables to checked
 * forwarding tables.
 */
@NullMarked
package io.verbena.sm.routing;

import org.jspecify.annotations.NullMarked;
