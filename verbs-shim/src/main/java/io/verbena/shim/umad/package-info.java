/** The files of libibumad: {@code umad} for management datagrams, and {@code issm}. */
@NullMarked
package io.verbena.shim.umad;

import org.jspecify.annotations.NullMarked;
