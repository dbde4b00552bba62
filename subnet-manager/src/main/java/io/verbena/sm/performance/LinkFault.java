package io.verbena.sm.performance;

import io.verbena.sm.subnet.LinkRate;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;

/** What can be wrong with a link. */
public enum LinkFault {
  /** Its lanes run below the usual speed. */
  SLOW,
  /** It has fewer lanes than usual. */
  NARROW,
  /** Its ports count physical errors. */
  ERRING,
  /** It is up, and passes no SMP. */
  SILENT,
  /** It keeps going down. */
  FLAPPING;

  public String label() {
    return name().toLowerCase(Locale.ROOT);
  }

  /** In what a link's rate falls short of another. */
  public static List<LinkFault> ofRate(LinkRate rate, LinkRate expected) {
    List<LinkFault> faults = new ArrayList<>();
    if (rate.speed().compareTo(expected.speed()) < 0) {
      faults.add(SLOW);
    }
    if (rate.lanes() < expected.lanes()) {
      faults.add(NARROW);
    }
    return faults;
  }
}
