package io.verbena.cm;

import io.verbena.packet.mad.Mad;
import io.verbena.timer.Timers;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Sends a message again and again, until it is answered or its time is up. */
final class CmRetransmitter {
  private static final long INTERVAL_NANOS = Timers.nanosOfExponent(16);

  private final Timers timers;
  private final Consumer<Mad> send;
  private final Timers.Timer timer;
  private @Nullable Mad message;
  private Runnable onTimeout = () -> {};
  private long deadline;

  CmRetransmitter(Timers timers, Consumer<Mad> send) {
    this.timers = timers;
    this.send = send;
    this.timer = timers.create(this::tick);
  }

  /** Sends {@code message}, if there is one, now and every 268 ms until the deadline. */
  void start(@Nullable Mad message, long deadline, Runnable onTimeout) {
    this.message = message;
    this.deadline = deadline;
    this.onTimeout = onTimeout;
    sendAndWait();
  }

  /** The peer has the message, and asks for time. */
  void pause(long nanos) {
    timer.startIn(Math.min(nanos, deadline - timers.now()));
  }

  void postpone(long until) {
    deadline = Math.max(deadline, until);
  }

  long deadline() {
    return deadline;
  }

  void stop() {
    message = null;
    timer.release();
  }

  private void tick() {
    if (timers.now() >= deadline) {
      onTimeout.run();
    } else {
      sendAndWait();
    }
  }

  private void sendAndWait() {
    if (message != null) {
      send.accept(message);
    }
    pause(message == null ? Timers.NEVER : INTERVAL_NANOS);
  }
}
