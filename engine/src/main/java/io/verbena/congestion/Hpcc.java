package io.verbena.congestion;

import io.verbena.verbs.CongestionControl;

/**
 * HPCC (Li and others, 2019): switches tell how full the most congested port is, and the window is
 * scaled so that it runs just below its rate with no queue.
 */
public final class Hpcc implements CongestionControl {
  private static final double TARGET_USE = 0.95;
  private static final int ADDITIVE_ROUNDS = 5;

  /** The steps of this many flows fill what the target leaves free. */
  private static final int FLOWS = 32;

  private final long baseNanos;

  /** Makes one for a base round trip, or with 0 for the least that each queue pair measures. */
  public Hpcc(long baseNanos) {
    this.baseNanos = baseNanos;
  }

  @Override
  public String name() {
    return "hpcc";
  }

  @Override
  public Signal signal() {
    return Signal.TELEMETRY;
  }

  @Override
  public Flow start(Path path) {
    return new Window(path);
  }

  private final class Window implements Flow {
    private final Path path;

    /** In bytes; 0 until the first stamp. */
    private double window;

    /** The window at the start of the round, from which each ACK's is worked out afresh. */
    private double reference;

    private double use = TARGET_USE;
    private int rounds;
    private long roundEnd;
    private int lastHop;
    private long lastQueue;
    private long lastSent;
    private long lastTime;

    Window(Path path) {
      this.path = path;
    }

    private long base() {
      return baseNanos > 0 ? baseNanos : Math.max(1, path.leastRoundTripNanos());
    }

    @Override
    public void onRoundTrip() {
      Hop hop = path.hop();
      if (hop == null) {
        return;
      }
      double bytesPerNano = hop.bitsPerSecond() / 8e9;
      double pipe = bytesPerNano * base();
      long elapsed = hop.timeNanos() - lastTime;
      if (window == 0) {
        window = Math.min(pipe, Math.max(path.mtu(), path.bytesPerSecond() * 2e-9 * base()));
        reference = window;
      } else if (hop.id() == lastHop && elapsed > 0 && hop.sentBytes() >= lastSent) {
        double sending = (hop.sentBytes() - lastSent) / (bytesPerNano * elapsed);
        double weight = Math.min(1, (double) elapsed / base());
        use += weight * (Math.min(hop.queueBytes(), lastQueue) / pipe + sending - use);
        resize(pipe, bytesPerNano * Math.max(base(), path.smoothedRoundTripNanos()));
      }
      lastHop = hop.id();
      lastQueue = hop.queueBytes();
      lastSent = hop.sentBytes();
      lastTime = hop.timeNanos();
    }

    private void resize(double pipe, double most) {
      boolean scale = use >= TARGET_USE || rounds >= ADDITIVE_ROUNDS;
      double scaled = scale ? reference * TARGET_USE / Math.max(use, 0.01) : reference;
      window = Math.min(most, scaled + pipe * (1 - TARGET_USE) / FLOWS);
      if (path.nowNanos() >= roundEnd) {
        roundEnd = path.nowNanos() + path.roundTripNanos();
        reference = window;
        rounds = scale ? 0 : rounds + 1;
      }
    }

    @Override
    public long bytesPerSecond() {
      return window == 0 ? UNLIMITED : (long) (window * 1e9 / base());
    }

    /** Bursts are acknowledged whole, so a window with no slack would hold back the paced rate. */
    @Override
    public long windowBytes() {
      return window == 0 ? UNLIMITED : (long) (1.25 * window) + 2L * path.mtu();
    }
  }
}
