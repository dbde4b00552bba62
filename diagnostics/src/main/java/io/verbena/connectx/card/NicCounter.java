package io.verbena.connectx.card;

import java.math.BigInteger;
import java.util.Optional;
import java.util.regex.Pattern;

/**
 * A counter, and how it moved since an earlier sample if there is one.
 *
 * @param gbitPerS the rate, if it counts data
 * @param reset whether it fell, so that its increase is unknown
 * @param trouble what it means, if it counts something bad and is above 0, or has risen
 */
public record NicCounter(
    String name,
    BigInteger value,
    Optional<BigInteger> increase,
    Optional<Double> perSecond,
    Optional<Double> gbitPerS,
    boolean reset,
    Optional<ErrorCounterAdvice> trouble) {
  private static final Pattern ONE_QUEUE =
      Pattern.compile("(?:ptp_)?(?:rx|tx|ch)_?(?:queue_)?\\d+_(?!\\d|to_|bytes_phy).*");

  /** Whether it counts for one queue what another counts for all. */
  public boolean isOfOneQueue() {
    return ONE_QUEUE.matcher(name).matches();
  }
}
