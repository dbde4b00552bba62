/**
 * What passes between an engine and its link: trains of packets in reused buffers, the routes that
 * they take, and RoCEv2's framing. Sockets and the simulator both sit below this.
 */
@NullMarked
package io.verbena.link;

import org.jspecify.annotations.NullMarked;
