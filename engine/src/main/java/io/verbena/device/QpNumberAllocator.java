package io.verbena.device;

import io.verbena.cm.CmId;
import io.verbena.engine.Engine;
import io.verbena.engine.PacketTarget;
import io.verbena.link.PortShare;
import io.verbena.qp.QpContext;
import io.verbena.resource.NumberTable;
import io.verbena.verbs.Counter;
import io.verbena.verbs.QueuePair;
import java.util.ArrayDeque;
import java.util.List;
import java.util.function.IntFunction;

/**
 * Hands out queue pair numbers. One that was in use rests for a time-wait, so that the late packets
 * of an old connection cannot meet a new one.
 */
final class QpNumberAllocator {
  private record Resting(int number, long until) {}

  /** Bounds memory when queue pairs come and go very fast; the draw is random in any case. */
  private static final int MAX_RESTING = 1 << 16;

  private static final int NUMBER_BITS = 24 - PortShare.SLOT_BITS;

  private final NumberTable<PacketTarget> table;
  private final int first;
  private final int end;
  private final Engine engine;
  private final List<PacketTarget> nobody;
  private final ArrayDeque<Resting> resting = new ArrayDeque<>();

  QpNumberAllocator(NumberTable<PacketTarget> table, EngineGroup loops, PortShare share) {
    first = share.slot() << NUMBER_BITS;
    end = share.slot() == 0 ? QueuePair.MULTICAST : first + (1 << NUMBER_BITS);
    this.table = table;
    this.engine = loops.first().engine();
    this.nobody =
        loops.all().stream().map(DrivenEngine::engine).map(QpNumberAllocator::nobodyIn).toList();
  }

  private static PacketTarget nobodyIn(Engine owner) {
    return _ -> owner.counters().increment(Counter.DROPPED_UNKNOWN_QP);
  }

  /** Adds a queue pair under a number whose packets go to the given loop. */
  QpContext add(int loop, IntFunction<QpContext> create) {
    while (!resting.isEmpty()
        && (resting.size() > MAX_RESTING || resting.getFirst().until <= engine.timers().now())) {
      table.remove(resting.removeFirst().number);
    }
    return table
        .add(first, end, loop, nobody.size(), number -> create.apply(number).receiver())
        .queuePair();
  }

  void retire(int number) {
    table.put(number, nobody.get(Engine.ownerOf(number, nobody.size())));
    resting.add(new Resting(number, engine.timers().now() + CmId.TIME_WAIT_NANOS));
  }
}
