package io.verbena.verbs;

/** Something beyond the standard, which two Verbena ends agree on by a management datagram. */
public enum Extension {
  /** Masked compare-and-swap, swap and multi-field fetch-and-add, on 1, 2, 4 and 8 bytes. */
  MASKED_ATOMICS,
  /** Only lost packets are sent again, and without waiting for the ACK timeout. */
  SELECTIVE_REPEAT
}
