/** A subnet in memory, for what ibsim cannot do: M_Key, long tables, XDR, duplicate GUIDs. */
@NullMarked
package io.verbena.sm.fake;

import org.jspecify.annotations.NullMarked;
