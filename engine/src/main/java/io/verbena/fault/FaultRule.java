package io.verbena.fault;

import io.verbena.verbs.Gid;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.LongAdder;
import org.jspecify.annotations.Nullable;

/**
 * One impairment of a running device, and what it has done so far. The queue pairs that it applies
 * to share it, whichever engines they belong to.
 */
public final class FaultRule {
  static final long DROPPED = -1;

  final Impairment impairment;
  final long seed;
  final HeldBytes held;
  final LongAdder packets = new LongAdder();
  final LongAdder dropped = new LongAdder();
  private final @Nullable Gid peer;
  private final BottleneckQueue sending = new BottleneckQueue();
  private final BottleneckQueue receiving = new BottleneckQueue();
  private volatile boolean ended;

  /** Bounds the packets that wait, for all the rules that share it. */
  public static final class HeldBytes {
    private static final long MOST = 32 << 20;

    private final AtomicLong bytes = new AtomicLong();

    boolean tryTake(long more) {
      boolean fits = bytes.addAndGet(more) <= MOST;
      if (!fits) {
        giveBack(more);
      }
      return fits;
    }

    void giveBack(long less) {
      bytes.addAndGet(-less);
    }
  }

  /** Makes a rule for the packets to and from one address, or with null for all. */
  public FaultRule(Impairment impairment, @Nullable Gid peer, long seed, HeldBytes held) {
    this.impairment = impairment;
    this.peer = peer;
    this.seed = seed;
    this.held = held;
  }

  public boolean concerns(Gid farEnd) {
    return !ended && (peer == null || peer.equals(farEnd));
  }

  /** Returns how long a packet waits for the rate limit, or {@link #DROPPED}. */
  long queue(boolean outbound, long now, int bytes) {
    if (impairment.bitsPerSecond() == 0) {
      return 0;
    }
    BottleneckQueue queue = outbound ? sending : receiving;
    synchronized (this) {
      return queue.queuedBytes(impairment, now) + bytes > impairment.queueBytes()
          ? DROPPED
          : queue.send(impairment, now, bytes, null);
    }
  }

  public void end() {
    ended = true;
  }

  public boolean hasEnded() {
    return ended;
  }

  public long packets() {
    return packets.sum();
  }

  public long dropped() {
    return dropped.sum();
  }
}
