/** A simulated InfiniBand fabric, the programs that run on it, and outside judges of its state. */
@NullMarked
package io.verbena.interop.ibsim;

import org.jspecify.annotations.NullMarked;
