package io.verbena.qp;

import io.verbena.verbs.Mtu;

/**
 * The largest path MTUs, in bytes, that two ends have told each other their routes carry. Both ends
 * come to the same {@link #agree agreement}.
 *
 * @param theirs 0 if the peer does not say
 */
public record CarriedMtus(int ours, int theirs) {
  /** Every usual Ethernet carries this, so it is not worth a wait. */
  private static final int USUAL = Mtu.MTU_1024.bytes();

  /** Whether an end waits for its peer before it uses the path MTU that it was asked to. */
  static boolean needsAgreement(int asked, int carried) {
    return asked > Math.min(USUAL, carried);
  }

  /** A peer that does not wait may already be sending, so its MTU stands. */
  int agree(int asked) {
    return theirs >= Mtu.MTU_256.bytes() && needsAgreement(asked, theirs)
        ? Math.min(asked, Integer.highestOneBit(Math.min(ours, theirs)))
        : asked;
  }
}
