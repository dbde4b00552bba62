/** What a running subnet manager says of itself, and the private socket on which it does. */
@NullMarked
package io.verbena.sm.status;

import org.jspecify.annotations.NullMarked;
