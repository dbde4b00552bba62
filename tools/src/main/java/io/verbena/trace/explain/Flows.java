package io.verbena.trace.explain;

import io.verbena.trace.Ends;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.SequencedSet;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The flows that are being followed. The one that has been silent longest makes way for more. */
final class Flows {
  static final int LIMIT = 1 << 15;

  private final LinkedHashMap<Flow.Key, Flow> all = new LinkedHashMap<>(16, 0.75f, true);
  private final Map<Ends, SequencedSet<Flow>> unpaired = new HashMap<>();
  private final Map<Integer, Flow> byQueuePair = new HashMap<>();
  private final Consumer<Flow> finished;
  private long made;

  /** {@code finished} is told of one flow of each connection that is no longer followed. */
  Flows(Consumer<Flow> finished) {
    this.finished = finished;
  }

  @Nullable Flow find(Ends ends, int queuePair) {
    return all.get(new Flow.Key(ends, queuePair));
  }

  /** The latest flow to a queue pair of this number. */
  @Nullable Flow to(int queuePair) {
    return byQueuePair.get(queuePair);
  }

  Flow get(Ends ends, int queuePair) {
    Flow flow = find(ends, queuePair);
    return flow == null ? fresh(ends, queuePair) : flow;
  }

  /** The flow of what belongs to no connection. */
  Flow between(Ends ends) {
    return get(ends, Flow.NO_QUEUE_PAIR);
  }

  /** A new flow, which ends any connection that its queue pair had. */
  Flow fresh(Ends ends, int queuePair) {
    Flow old = find(ends, queuePair);
    if (old != null) {
      finish(old);
    }
    Flow flow = new Flow(new Flow.Key(ends, queuePair), made++);
    all.put(flow.key, flow);
    if (queuePair >= 0) {
      byQueuePair.put(queuePair, flow);
      unpaired.computeIfAbsent(ends, _ -> new LinkedHashSet<>()).add(flow);
    }
    return flow;
  }

  /** The flows between two hosts whose reverse is not known, oldest first. */
  Stream<Flow> unpaired(Ends ends) {
    return unpaired.containsKey(ends) ? unpaired.get(ends).stream() : Stream.empty();
  }

  void pair(Flow one, Flow other) {
    one.pairWith(other);
    removeUnpaired(one);
    removeUnpaired(other);
  }

  private void removeUnpaired(Flow flow) {
    unpaired.computeIfPresent(
        flow.key.ends(), (_, flows) -> flows.remove(flow) && flows.isEmpty() ? null : flows);
  }

  void trim() {
    while (all.size() > LIMIT) {
      finish(all.firstEntry().getValue());
    }
  }

  /** Finishes every flow, in the order in which they began. */
  void finishAll() {
    for (Flow flow :
        all.values().stream().sorted(Comparator.comparingLong(each -> each.serial)).toList()) {
      if (all.containsKey(flow.key)) {
        finish(flow);
      }
    }
  }

  private void finish(Flow flow) {
    finished.accept(flow);
    remove(flow);
    if (flow.reverse != null) {
      remove(flow.reverse);
    }
  }

  private void remove(Flow flow) {
    all.remove(flow.key);
    byQueuePair.remove(flow.key.queuePair(), flow);
    removeUnpaired(flow);
  }
}
