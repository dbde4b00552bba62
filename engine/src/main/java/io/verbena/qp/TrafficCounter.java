package io.verbena.qp;

/** The packets of one queue pair in one direction, and their payload. Used inside its engine. */
public final class TrafficCounter {
  private long packets;
  private long bytes;

  public void add(int count, int payloadOfEach) {
    packets += count;
    bytes += (long) count * payloadOfEach;
  }

  long packets() {
    return packets;
  }

  long bytes() {
    return bytes;
  }
}
