package io.verbena.shim.mlx5;

import io.verbena.nic.prm.Mlx5Constants;
import io.verbena.timer.Timers;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import org.jspecify.annotations.Nullable;

/**
 * Watches the UAR page. A program rings with a plain store, which wakes nobody. So the page is
 * looked at by a timer too, the more rarely the longer that the program has been quiet.
 */
final class Mlx5Doorbells {
  static final int BLUEFLAME_BYTES = 512;

  private static final VarHandle WORD =
      ValueLayout.JAVA_LONG.withOrder(ByteOrder.BIG_ENDIAN).varHandle();

  // There are two BlueFlame registers, whose halves are written in turn.
  private static final long FIRST_REGISTER = 0x800;
  private static final long REGISTERS_END = FIRST_REGISTER + 2 * BLUEFLAME_BYTES;
  private static final int HALF = BLUEFLAME_BYTES / 2;
  private static final long ARMING = Mlx5Constants.MLX5_CQ_DOORBELL;

  private static final long SOONEST_LOOK_NANOS = 50_000;

  /** Waking an idle JVM costs about 0.25 ms, and an idle device is to stay near 1% of a core. */
  private static final long RAREST_LOOK_NANOS = 40_000_000;

  private static final int QUIET_PER_LOOK = 8;

  final DoorbellGroup sendQueues;
  final DoorbellGroup completionQueues;
  private final Timers timers;
  private final Timers.Timer look;
  private final Runnable onWork;

  /** Null but while the device file has a context. */
  private @Nullable MemorySegment page;

  private long activeAt;
  private boolean lookIsFar = true;

  Mlx5Doorbells(Timers timers, Runnable onWork) {
    this.timers = timers;
    this.onWork = onWork;
    sendQueues = new DoorbellGroup(timers);
    completionQueues = new DoorbellGroup(timers);
    look = timers.create(this::look);
  }

  void start(MemorySegment uar) {
    page = uar;
    expect();
  }

  boolean hasRung() {
    if (page == null) {
      return false;
    }
    long words = (long) WORD.getVolatile(page, ARMING);
    for (long at = FIRST_REGISTER; at < REGISTERS_END; at += HALF) {
      words |= (long) WORD.getVolatile(page, at);
    }
    return words != 0;
  }

  /** A send doorbell is the first 8 bytes of a WQE, and an arming ends in its queue's number. */
  void answer() {
    if (page == null) {
      return;
    }
    for (long at = FIRST_REGISTER; at < REGISTERS_END; at += HALF) {
      long word = take(page, at);
      if (word != 0) {
        sendQueues.ring((int) word >>> Byte.SIZE);
      }
    }
    long word = take(page, ARMING);
    if (word != 0) {
      completionQueues.ring((int) word);
    }
    expect();
  }

  private static long take(MemorySegment page, long at) {
    return (long) WORD.getVolatile(page, at) == 0 ? 0 : (long) WORD.getAndSet(page, at, 0L);
  }

  /** Something has happened that a program may answer with a doorbell. */
  void expect() {
    activeAt = timers.now();
    if (lookIsFar && page != null) {
      lookIsFar = false;
      look.startIn(SOONEST_LOOK_NANOS);
    }
  }

  private void look() {
    if (hasRung()) {
      answer();
      onWork.run();
    }
    long wait =
        Math.clamp(
            (timers.now() - activeAt) / QUIET_PER_LOOK, SOONEST_LOOK_NANOS, RAREST_LOOK_NANOS);
    lookIsFar = wait > SOONEST_LOOK_NANOS;
    // All idle devices are looked at together, so that they cost one wake-up.
    look.startIn(wait < RAREST_LOOK_NANOS ? wait : wait - timers.now() % wait);
  }

  void close() {
    page = null;
    look.release();
    sendQueues.close();
    completionQueues.close();
  }
}
