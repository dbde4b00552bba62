/**
 * The Reliable Connection service. The requester sends, the completer takes the answers, and the
 * responder serves the peer; lost packets are recovered by going back N.
 */
@NullMarked
package io.verbena.rc;

import org.jspecify.annotations.NullMarked;
