/**
 * Runs an engine on a thread: the lock, spinning and parking, and the Netty loop that it sleeps in.
 * RoCEv2 devices and the soft fabric both use it.
 */
@NullMarked
package io.verbena.loop;

import org.jspecify.annotations.NullMarked;
