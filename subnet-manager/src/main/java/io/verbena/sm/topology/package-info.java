/**
 * A subnet's nodes, ports and cables on flat arrays, and the readers of ibnetdiscover's listings.
 */
@NullMarked
package io.verbena.sm.topology;

import org.jspecify.annotations.NullMarked;
