/** What the host says of its interfaces, addresses, routes and neighbours. */
@NullMarked
package io.verbena.host;

import org.jspecify.annotations.NullMarked;
