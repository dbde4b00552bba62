package io.verbena.fault;

import io.verbena.timer.Timers;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.SplittableRandom;
import java.util.WeakHashMap;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.random.RandomGenerator;

/**
 * Applies rules to the packets that go one way at one end, and holds those that are to be late. It
 * has a random stream of its own for each rule, so other traffic does not change what a seed does.
 * Used inside one engine.
 */
public final class FaultInjector {
  /** A bound on the heap that a held packet takes, beside its bytes. */
  private static final int OVERHEAD_BYTES = 768;

  private record Held(long due, long order, FaultRule payer, int bytes, Runnable carry) {}

  private final Timers timers;
  private final boolean outbound;
  private final long stream;
  private final Timers.Timer timer;
  private final Map<FaultRule, RandomGenerator> randoms = new WeakHashMap<>();
  private final PriorityQueue<Held> held =
      new PriorityQueue<>(Comparator.comparingLong(Held::due).thenComparingLong(Held::order));
  private long count;

  /** Makes an injector for the end that is the {@code ordinal} of its kind in its program. */
  public FaultInjector(Timers timers, boolean outbound, long ordinal) {
    this.timers = timers;
    this.outbound = outbound;
    stream = 2 * ordinal + (outbound ? 1 : 0);
    timer = timers.create(this::carryDue);
  }

  /**
   * Returns whether a packet is to go on at once.
   *
   * @param save copies the packet, and returns what makes the copy go on
   */
  public boolean admits(
      List<FaultRule> rules, Predicate<FaultRule> applies, int bytes, Supplier<Runnable> save) {
    long nanos = 0;
    boolean twice = false;
    FaultRule last = null;
    for (FaultRule rule : rules) {
      if (applies.test(rule)) {
        RandomGenerator random =
            randoms.computeIfAbsent(
                rule,
                _ -> new SplittableRandom(new SplittableRandom(rule.seed).nextLong() + stream));
        rule.packets.increment();
        boolean lost = rule.impairment.loses(random);
        twice |= rule.impairment.duplicates(random);
        nanos += rule.impairment.transitNanos(random);
        long queued = lost ? FaultRule.DROPPED : rule.queue(outbound, timers.now(), bytes);
        if (queued == FaultRule.DROPPED) {
          rule.dropped.increment();
          return false;
        }
        nanos += queued;
        last = rule;
      }
    }
    if (last != null && nanos > 0) {
      hold(last, nanos, bytes, save);
    }
    if (last != null && twice) {
      hold(last, nanos, bytes, save);
    }
    return nanos == 0;
  }

  private void hold(FaultRule payer, long nanos, int bytes, Supplier<Runnable> save) {
    if (payer.held.tryTake(bytes + OVERHEAD_BYTES)) {
      held.add(new Held(timers.now() + nanos, count++, payer, bytes + OVERHEAD_BYTES, save.get()));
      timer.startIn(Math.max(0, held.element().due - timers.now()));
    } else {
      payer.dropped.increment();
    }
  }

  private void carryDue() {
    while (!held.isEmpty() && held.element().due <= timers.now()) {
      Held packet = held.remove();
      packet.payer.held.giveBack(packet.bytes);
      packet.carry.run();
    }
    if (!held.isEmpty()) {
      timer.startIn(held.element().due - timers.now());
    }
  }
}
