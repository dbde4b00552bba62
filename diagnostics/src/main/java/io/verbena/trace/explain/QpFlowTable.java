package io.verbena.trace.explain;

import io.verbena.trace.PacketAddresses;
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
final class QpFlowTable {
  static final int LIMIT = 1 << 15;

  private final LinkedHashMap<QpFlow.Key, QpFlow> all = new LinkedHashMap<>(16, 0.75f, true);
  private final Map<PacketAddresses, SequencedSet<QpFlow>> unpaired = new HashMap<>();
  private final Map<Integer, QpFlow> byQueuePair = new HashMap<>();
  private final Consumer<QpFlow> finished;
  private long made;

  /** {@code finished} is told of one flow of each connection that is no longer followed. */
  QpFlowTable(Consumer<QpFlow> finished) {
    this.finished = finished;
  }

  @Nullable QpFlow find(PacketAddresses ends, int queuePair) {
    return all.get(new QpFlow.Key(ends, queuePair));
  }

  /** The latest flow to a queue pair of this number. */
  @Nullable QpFlow to(int queuePair) {
    return byQueuePair.get(queuePair);
  }

  QpFlow get(PacketAddresses ends, int queuePair) {
    QpFlow flow = find(ends, queuePair);
    return flow == null ? fresh(ends, queuePair) : flow;
  }

  /** The flow of what belongs to no connection. */
  QpFlow between(PacketAddresses ends) {
    return get(ends, QpFlow.NO_QUEUE_PAIR);
  }

  /** A new flow, which ends any connection that its queue pair had. */
  QpFlow fresh(PacketAddresses ends, int queuePair) {
    QpFlow old = find(ends, queuePair);
    if (old != null) {
      finish(old);
    }
    QpFlow flow = new QpFlow(new QpFlow.Key(ends, queuePair), made++);
    all.put(flow.key, flow);
    if (queuePair >= 0) {
      byQueuePair.put(queuePair, flow);
      unpaired.computeIfAbsent(ends, _ -> new LinkedHashSet<>()).add(flow);
    }
    return flow;
  }

  /** The flows between two hosts whose reverse is not known, oldest first. */
  Stream<QpFlow> unpaired(PacketAddresses ends) {
    return unpaired.containsKey(ends) ? unpaired.get(ends).stream() : Stream.empty();
  }

  void pair(QpFlow one, QpFlow other) {
    one.reverse = other;
    other.reverse = one;
    removeUnpaired(one);
    removeUnpaired(other);
  }

  private void removeUnpaired(QpFlow flow) {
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
    for (QpFlow flow :
        all.values().stream().sorted(Comparator.comparingLong(each -> each.serial)).toList()) {
      if (all.containsKey(flow.key)) {
        finish(flow);
      }
    }
  }

  private void finish(QpFlow flow) {
    finished.accept(flow);
    remove(flow);
    if (flow.reverse != null) {
      remove(flow.reverse);
    }
  }

  private void remove(QpFlow flow) {
    all.remove(flow.key);
    byQueuePair.remove(flow.key.queuePair(), flow);
    removeUnpaired(flow);
  }
}
