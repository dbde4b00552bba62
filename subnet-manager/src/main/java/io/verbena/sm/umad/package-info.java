/** A MAD port on libibumad: a real adapter, or ibsim through its preload. */
@NullMarked
package io.verbena.sm.umad;

import org.jspecify.annotations.NullMarked;
