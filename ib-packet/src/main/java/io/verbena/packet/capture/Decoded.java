package io.verbena.packet.capture;

import io.verbena.packet.header.Encapsulation;
import io.verbena.packet.header.Packet;

/** What a frame turned out to hold. */
public sealed interface Decoded {
  /**
   * A well-formed transport packet.
   *
   * @param routeOffset where the encapsulation's first header (LRH, GRH or IP) starts in the frame
   * @param packet a view of the frame's bytes
   * @param vcrcHolds always true of RoCE, which has no VCRC
   */
  record Transport(
      Encapsulation encapsulation,
      int routeOffset,
      Packet packet,
      boolean icrcHolds,
      boolean vcrcHolds)
      implements Decoded {
    public boolean crcsHold() {
      return icrcHolds && vcrcHolds;
    }
  }

  /** A frame that announces a transport packet, and does not hold a whole and well-formed one. */
  record Malformed(Encapsulation encapsulation, String reason) implements Decoded {}

  /** Other traffic, or a frame that ends before it says what it carries. */
  record Foreign() implements Decoded {}
}
