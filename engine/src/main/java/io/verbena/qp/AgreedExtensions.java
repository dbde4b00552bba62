package io.verbena.qp;

import io.verbena.congestion.CongestionChoice;
import io.verbena.queue.SendWqe;
import io.verbena.verbs.Extension;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Which extensions a queue pair and its peer both have, and which congestion control they use.
 *
 * @param how how that is known, as a clause about the peer
 * @param bufferBytes what the peer's socket can queue, or 0 if it has not said
 * @param roundTripNanos how long its answer took, or 0 if that is not known
 */
public record AgreedExtensions(
    Set<Extension> extensions,
    String how,
    CongestionChoice congestion,
    int bufferBytes,
    long roundTripNanos) {
  /** Why a request that needs an extension cannot go to this peer, or null if it can. */
  public @Nullable String objectionTo(SendWqe wqe, QpPeer peer) {
    return !wqe.isMasked() || extensions.contains(Extension.MASKED_ATOMICS)
        ? null
        : "%s is an extension that only Verbena has, and %s %s. Use compareAndSwap or fetchAndAdd on 8 bytes."
            .formatted(wqe.kind, peer, how);
  }
}
