package io.verbena.perf;

import java.time.Duration;

/**
 * The control connection's protocol. The client sends empty SENDs whose immediate is a command, and
 * ends the run by disconnecting.
 */
final class PerfControlProtocol {
  /** Sent every tick: each end learns from it that the other is alive. */
  static final int HEARTBEAT = 1;

  /** Asks for the listener's {@link PerfCounters}, which comes back as a SEND. */
  static final int REPORT = 2;

  static final Duration TICK = Duration.ofMillis(250);

  /** Counted in ticks, not by the clock, so that an end's own stall is not blamed on its peer. */
  static final int TIMEOUT_TICKS = 20;

  static final Duration TIMEOUT = TICK.multipliedBy(TIMEOUT_TICKS);

  private PerfControlProtocol() {}
}
