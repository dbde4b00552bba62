package io.verbena.trace.explain;

import static java.util.Objects.requireNonNull;

import io.verbena.packet.header.Psn;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** The latest requests of all flows, as each was first sent. */
final class RequestHistory {
  private final @Nullable TracedRequest[] ring = new TracedRequest[1 << 14];
  private long count;

  void add(TracedRequest request) {
    ring[(int) (count++ % ring.length)] = request;
  }

  /** The flow's request with this PSN. */
  @Nullable TracedRequest at(QpFlow flow, int psn) {
    TracedRequest request = latestUpTo(flow, psn, _ -> true);
    return request != null && request.psn() == psn ? request : null;
  }

  /** The first packet of the message that has this PSN. */
  @Nullable TracedRequest startOf(QpFlow flow, int psn) {
    return latestUpTo(flow, psn, request -> request.operation().startsMessage());
  }

  private @Nullable TracedRequest latestUpTo(QpFlow flow, int psn, Predicate<TracedRequest> test) {
    for (long at = count - 1; at >= Math.max(0, count - ring.length); at--) {
      TracedRequest request = requireNonNull(ring[(int) (at % ring.length)]);
      if (request.flow().equals(flow)
          && Psn.distance(request.psn(), psn) <= 0
          && test.test(request)) {
        return request;
      }
    }
    return null;
  }
}
