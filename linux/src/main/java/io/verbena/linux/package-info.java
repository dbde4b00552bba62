/**
 * The one binding of the C library and of other native libraries, Linux's error numbers, and C
 * structures. Nothing is linked until it is first called, so the classes load on any host.
 */
@NullMarked
package io.verbena.linux;

import org.jspecify.annotations.NullMarked;
