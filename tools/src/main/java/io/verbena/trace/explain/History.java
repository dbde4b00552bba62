package io.verbena.trace.explain;

import static java.util.Objects.requireNonNull;

import io.verbena.packet.header.Psn;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** The latest requests of all flows, as each was first sent. */
final class History {
  private final @Nullable Request[] ring = new Request[1 << 14];
  private long count;

  void add(Request request) {
    ring[(int) (count++ % ring.length)] = request;
  }

  /** The flow's request with this PSN. */
  @Nullable Request at(Flow flow, int psn) {
    Request request = latestUpTo(flow, psn, _ -> true);
    return request != null && request.psn() == psn ? request : null;
  }

  /** The first packet of the message that has this PSN. */
  @Nullable Request startOf(Flow flow, int psn) {
    return latestUpTo(flow, psn, request -> request.operation().startsMessage());
  }

  private @Nullable Request latestUpTo(Flow flow, int psn, Predicate<Request> test) {
    for (long at = count - 1; at >= Math.max(0, count - ring.length); at--) {
      Request request = requireNonNull(ring[(int) (at % ring.length)]);
      if (request.flow().equals(flow)
          && Psn.distance(request.psn(), psn) <= 0
          && test.test(request)) {
        return request;
      }
    }
    return null;
  }
}
