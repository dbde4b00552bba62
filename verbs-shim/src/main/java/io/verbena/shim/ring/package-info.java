/** The queues in shared memory. Whatever a program wrote there is copied, and then checked. */
@NullMarked
package io.verbena.shim.ring;

import org.jspecify.annotations.NullMarked;
