package io.verbena.packet.capture;

import io.verbena.packet.header.Encapsulation;
import io.verbena.packet.header.Packet;
import org.jspecify.annotations.Nullable;

/** What a frame turned out to hold. */
public sealed interface DecodedFrame {
  /** A frame that announces a transport packet. */
  sealed interface Announced extends DecodedFrame {
    Encapsulation encapsulation();

    /** Where the encapsulation's first header (LRH, GRH or IP) starts in the frame. */
    int routeOffset();

    /** Where the routing headers end, which may be past the frame's own end. */
    int bthOffset();
  }

  /**
   * A well-formed transport packet.
   *
   * @param packet a view of the frame's bytes
   * @param vcrcHolds always true of RoCE, which has no VCRC
   */
  record Transport(
      Encapsulation encapsulation,
      int routeOffset,
      Packet packet,
      boolean icrcHolds,
      boolean vcrcHolds)
      implements Announced {
    @Override
    public int bthOffset() {
      return packet.offset();
    }

    public boolean crcsHold() {
      return icrcHolds && vcrcHolds;
    }
  }

  /**
   * A packet of which the capture or a mirror port kept only the start, so its CRCs cannot be
   * checked.
   *
   * @param length from the BTH to the ICRC, by the routing headers; 0 if they are cut too
   */
  record Cut(Encapsulation encapsulation, int routeOffset, int bthOffset, int length)
      implements Announced {}

  /**
   * A frame that does not hold the well-formed packet that it announces.
   *
   * @param icrcHolds null if the frame's lengths do not even say where the ICRC is
   */
  record Malformed(
      Encapsulation encapsulation,
      int routeOffset,
      int bthOffset,
      String reason,
      @Nullable Boolean icrcHolds)
      implements Announced {}

  /** Other traffic, or a frame that ends before it says what it carries. */
  record Foreign() implements DecodedFrame {}
}
