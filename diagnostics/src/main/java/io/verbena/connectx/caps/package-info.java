/** A card's capability pages as text, and what they say about flow steering. */
@NullMarked
package io.verbena.connectx.caps;

import org.jspecify.annotations.NullMarked;
