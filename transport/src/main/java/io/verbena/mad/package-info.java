/** Management datagrams on queue pair 1, which carries the connection manager's messages. */
@NullMarked
package io.verbena.mad;

import org.jspecify.annotations.NullMarked;
