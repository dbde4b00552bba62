package io.verbena.device;

import io.verbena.cm.CmId;
import io.verbena.engine.Engine;
import io.verbena.engine.NumberTable;
import io.verbena.engine.PacketTarget;
import io.verbena.qp.QpContext;
import io.verbena.verbs.Counter;
import java.util.ArrayDeque;
import java.util.function.IntFunction;

/**
 * Hands out queue pair numbers. One that was in use rests for a time-wait, so that the late packets
 * of an old connection cannot meet a new one.
 */
final class QpNumbers {
  private record Resting(int number, long until) {}

  /** Bounds memory when queue pairs come and go very fast; the draw is random in any case. */
  private static final int MAX_RESTING = 1 << 16;

  private final NumberTable<PacketTarget> table;
  private final Engine engine;
  private final PacketTarget nobody;
  private final ArrayDeque<Resting> resting = new ArrayDeque<>();

  QpNumbers(NumberTable<PacketTarget> table, Engine engine) {
    this.table = table;
    this.engine = engine;
    this.nobody = _ -> engine.counters().increment(Counter.DROPPED_UNKNOWN_QP);
  }

  QpContext add(IntFunction<QpContext> create) {
    while (!resting.isEmpty()
        && (resting.size() > MAX_RESTING || resting.getFirst().until <= engine.timers().now())) {
      table.remove(resting.removeFirst().number);
    }
    return table.add(create);
  }

  void retire(int number) {
    table.put(number, nobody);
    resting.add(new Resting(number, engine.timers().now() + CmId.TIME_WAIT_NANOS));
  }
}
