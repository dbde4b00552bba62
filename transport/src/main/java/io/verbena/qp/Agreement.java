package io.verbena.qp;

import io.verbena.queue.SendWqe;
import io.verbena.verbs.Extension;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Which extensions a queue pair and its peer both have.
 *
 * @param how how that is known, as a clause about the peer
 */
public record Agreement(Set<Extension> extensions, String how) {
  /** Why a request that needs an extension cannot go to this peer, or null if it can. */
  public @Nullable String objectionTo(SendWqe wqe, Peer peer) {
    return !wqe.isMasked() || extensions.contains(Extension.MASKED_ATOMICS)
        ? null
        : "%s is an extension that only Verbena has, and %s %s. Use compareAndSwap or fetchAndAdd on 8 bytes."
            .formatted(wqe.kind, peer, how);
  }
}
