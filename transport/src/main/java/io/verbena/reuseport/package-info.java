/** Lets the processes of one user share a UDP port, through Linux's SO_REUSEPORT. */
@NullMarked
package io.verbena.reuseport;

import org.jspecify.annotations.NullMarked;
