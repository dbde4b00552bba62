/** Linux's system calls, and Unix sockets that carry descriptors. */
@NullMarked
package io.verbena.shim.os;

import org.jspecify.annotations.NullMarked;
