package io.verbena.sm.subnet;

/** The speed of one lane. FDR10 is a vendor's extension, and reads as QDR. */
public enum LinkSpeed {
  SDR(2_500),
  DDR(5_000),
  QDR(10_000),
  FDR(14_000),
  EDR(25_000),
  HDR(50_000),
  NDR(100_000),
  XDR(200_000);

  private final int megabits;

  LinkSpeed(int megabits) {
    this.megabits = megabits;
  }

  /** From PortInfo's three fields for the active speed, of which the newest that is set counts. */
  static LinkSpeed of(int active, int extended, int extended2) {
    if (extended2 != 0) {
      return XDR;
    }
    return switch (extended) {
      case 1 -> FDR;
      case 2 -> EDR;
      case 4 -> HDR;
      case 8 -> NDR;
      default -> active == 4 ? QDR : active == 2 ? DDR : SDR;
    };
  }

  /** The nominal megabits a second, as a PathRecord's rate counts them. */
  public int megabits() {
    return megabits;
  }
}
