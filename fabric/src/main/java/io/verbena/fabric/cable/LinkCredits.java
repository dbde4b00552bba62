package io.verbena.fabric.cable;

import io.verbena.packet.header.CableHeader;
import java.util.Arrays;
import java.util.stream.Stream;

/** The flow control of a cable's data lanes, both ways. All are totals of packets, which wrap. */
final class LinkCredits {
  private static final int LANES = CableHeader.DATA_LANES;

  private final int capacity;
  private final LinkPort port;

  // Sending. A packet that a fault delays has spent its credit, and is not yet sent.
  private final int[] spent = new int[LANES];
  private final int[] sent = new int[LANES];
  private final int[] limit = new int[LANES];

  // Receiving. What was lost counts as received.
  private final int[] received = new int[LANES];
  private final int[] granted = new int[LANES];

  LinkCredits(int capacity, LinkPort port) {
    this.capacity = capacity;
    this.port = port;
  }

  void reset() {
    Stream.of(spent, sent, limit, received, granted).forEach(totals -> Arrays.fill(totals, 0));
  }

  boolean hasCredit(int lane) {
    return limit[lane] - spent[lane] > 0;
  }

  void spend(int lane) {
    if (lane < LANES) {
      spent[lane]++;
    }
  }

  int nextSequence(int lane) {
    return lane < LANES ? sent[lane]++ : 0;
  }

  /** Returns how many packets are missing before this one; less than 0 if it is late. */
  int receive(int lane, int sequence) {
    int missing = sequence - received[lane];
    if (missing >= 0) {
      received[lane] = sequence + 1;
    }
    return missing;
  }

  boolean isFull(int lane) {
    return port.occupied(lane) >= capacity;
  }

  private int grant(int lane) {
    return received[lane] + capacity - port.occupied(lane);
  }

  /** Whether so much has become free that the sender should hear of it before the next tick. */
  boolean needsCreditUpdate(int lane) {
    return grant(lane) - granted[lane] >= capacity / 4;
  }

  void writeTo(CableHeader status) {
    for (int lane = 0; lane < LANES; lane++) {
      granted[lane] = grant(lane);
      status.setLane(lane, sent[lane], granted[lane]);
    }
  }

  /** Returns how many packets the far end has sent that will now never come. */
  long readFrom(CableHeader status) {
    long lost = 0;
    for (int lane = 0; lane < LANES; lane++) {
      int missing = Math.max(0, status.sent(lane) - received[lane]);
      received[lane] += missing;
      lost += missing;
      limit[lane] += Math.max(0, status.limit(lane) - limit[lane]);
    }
    return lost;
  }
}
