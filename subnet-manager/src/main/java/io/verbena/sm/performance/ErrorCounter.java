package io.verbena.sm.performance;

import io.verbena.packet.mad.MadField;
import io.verbena.packet.mad.PmaFields;
import java.util.Locale;

/** The error counters of PortCounters, in the order of their bits in CounterSelect. */
public enum ErrorCounter {
  SYMBOL_ERRORS(PmaFields.SYMBOL_ERRORS, true),
  LINK_ERROR_RECOVERIES(PmaFields.LINK_ERROR_RECOVERIES, true),
  LINK_DOWNED(PmaFields.LINK_DOWNED, false),
  RCV_ERRORS(PmaFields.RCV_ERRORS, true),
  RCV_REMOTE_PHYSICAL_ERRORS(PmaFields.RCV_REMOTE_PHYSICAL_ERRORS, false),
  RCV_SWITCH_RELAY_ERRORS(PmaFields.RCV_SWITCH_RELAY_ERRORS, false),
  XMIT_DISCARDS(PmaFields.XMIT_DISCARDS, false),
  XMIT_CONSTRAINT_ERRORS(PmaFields.XMIT_CONSTRAINT_ERRORS, false),
  RCV_CONSTRAINT_ERRORS(PmaFields.RCV_CONSTRAINT_ERRORS, false),
  LOCAL_LINK_INTEGRITY_ERRORS(PmaFields.LOCAL_LINK_INTEGRITY_ERRORS, true),
  EXCESSIVE_BUFFER_OVERRUNS(PmaFields.EXCESSIVE_BUFFER_OVERRUNS, true),
  VL15_DROPPED(PmaFields.VL15_DROPPED, false);

  @SuppressWarnings("ImmutableEnumChecker") // It is a record of a string and two numbers.
  final MadField field;

  /** Whether it tells of a fault of the port's own link, and not of congestion or another link. */
  final boolean isPhysical;

  ErrorCounter(MadField field, boolean isPhysical) {
    this.field = field;
    this.isPhysical = isPhysical;
  }

  public String label() {
    return name().toLowerCase(Locale.ROOT);
  }
}
