/** Verbena's routes beside OpenSM's, both read back from ibsim. */
@NullMarked
package io.verbena.interop.routing;

import org.jspecify.annotations.NullMarked;
