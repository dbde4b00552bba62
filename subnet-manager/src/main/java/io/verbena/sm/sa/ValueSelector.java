package io.verbena.sm.sa;

import io.verbena.packet.mad.SaComponent;
import io.verbena.packet.mad.SaFields;

/**
 * What a request asks of an MTU, a rate or a packet lifetime: a selector and a value.
 *
 * @param value an MTU's code, a rate's rank, or a lifetime's exponent
 * @param least the lowest value that exists
 */
record ValueSelector(int selector, int value, int least) {
  static final int GREATER = 0;
  static final int LESS = 1;
  static final int EXACTLY = 2;
  static final int BEST = 3;

  /** What {@link #grant} gives if no value will do. */
  static final int UNMET = -1;

  static final int MTU_256 = 1;
  static final int MTU_4096 = 5;

  static ValueSelector ofMtu(SaQuery query, SaComponent selector, SaComponent mtu)
      throws SaStatusException {
    int code = query.get(mtu);
    return of(query, selector, mtu, code <= MTU_4096 ? code : -1, MTU_256);
  }

  static ValueSelector ofRate(SaQuery query, SaComponent selector, SaComponent rate)
      throws SaStatusException {
    return of(query, selector, rate, PathRate.rank(query.get(rate)), 0);
  }

  static ValueSelector ofLife(SaQuery query, SaComponent selector, SaComponent life)
      throws SaStatusException {
    return of(query, selector, life, query.get(life), 0);
  }

  private static ValueSelector of(
      SaQuery query, SaComponent selector, SaComponent component, int value, int least)
      throws SaStatusException {
    if (!query.has(selector) || !query.has(component) || query.get(selector) == BEST) {
      return new ValueSelector(BEST, 0, least);
    }
    SaStatusException.unless(value >= least, SaFields.REQUEST_INVALID);
    return new ValueSelector(query.get(selector), value, least);
  }

  boolean accepts(int candidate) {
    return switch (selector) {
      case GREATER -> candidate > value;
      case LESS -> candidate < value;
      case EXACTLY -> candidate == value;
      default -> true;
    };
  }

  /** The highest value up to {@code limit} that will do, or {@link #UNMET}. */
  int grant(int limit) {
    int best = Math.min(limit, selector == LESS ? value - 1 : selector == EXACTLY ? value : limit);
    return best >= least && accepts(best) ? best : UNMET;
  }
}
