/** The one door between the subnet manager and a fabric, and the addresses of what passes it. */
@NullMarked
package io.verbena.sm.port;

import org.jspecify.annotations.NullMarked;
