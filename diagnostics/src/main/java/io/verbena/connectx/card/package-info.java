/** A card's identity, link and counters, from the text of sysfs, ethtool and mstlink. */
@NullMarked
package io.verbena.connectx.card;

import org.jspecify.annotations.NullMarked;
