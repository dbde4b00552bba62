/** The back end for hardware, on the devices that there are without a card. */
@NullMarked
package io.verbena.interop.backend;

import org.jspecify.annotations.NullMarked;
