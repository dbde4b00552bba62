/**
 * The control protocol, by which a command asks a running fabric, subnet manager or daemon. It
 * needs only the JDK, so it works where libc is not bound.
 */
@NullMarked
package io.verbena.control;

import org.jspecify.annotations.NullMarked;
