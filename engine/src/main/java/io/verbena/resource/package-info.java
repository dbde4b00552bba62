/** How many objects of each kind a device may have, and the numbers that name them. */
@NullMarked
package io.verbena.resource;

import org.jspecify.annotations.NullMarked;
