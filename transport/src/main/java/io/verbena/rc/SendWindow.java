package io.verbena.rc;

/**
 * How many packets a requester may have outstanding: {@code log_tx_psn_window} at most, less while
 * other queue pairs share the peer's socket buffer, and less after a loss, since going back N sends
 * the whole window again.
 */
final class SendWindow {
  private static final int FLOOR = 16;

  private final int most;
  private final int least;
  private final int buffer;
  private int size;
  private long acknowledged;

  SendWindow(int log, int packetsPerBuffer) {
    most = 1 << log;
    least = Math.min(FLOOR, most);
    buffer = Math.max(packetsPerBuffer, most);
    size = most;
  }

  int limit(int sharers) {
    return Math.min(size, Math.max(least, buffer / Math.max(1, sharers)));
  }

  void onLoss() {
    size = Math.max(least, size / 2);
    acknowledged = 0;
  }

  /** Grows by a sixteenth for each window that gets through. */
  void onProgress(long packets) {
    acknowledged += packets;
    if (acknowledged >= size) {
      acknowledged = 0;
      size = Math.min(most, size + Math.max(1, size / 16));
    }
  }
}
