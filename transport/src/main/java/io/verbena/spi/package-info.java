/** Chooses between the software device and a back end for hardware, if the program has one. */
@NullMarked
package io.verbena.spi;

import org.jspecify.annotations.NullMarked;
