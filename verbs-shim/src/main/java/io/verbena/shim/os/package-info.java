/** The daemon's descriptors: an epoll set, a reserve, and Unix sockets that carry descriptors. */
@NullMarked
package io.verbena.shim.os;

import org.jspecify.annotations.NullMarked;
